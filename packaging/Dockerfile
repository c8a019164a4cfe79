# trajrun on top of a Debian or Ubuntu image. From the top of the checkout:
#   docker build -f packaging/Dockerfile -t trajrun .
# compose.yaml, beside this file, has the settings under which the jail runs in the container.
ARG BASE=docker.io/library/debian:12-slim

# Built on the same base, so that the package asks for libraries that the base has.
FROM ${BASE} AS build
WORKDIR /src
COPY scripts/common.sh scripts/
RUN bash -ec 'source scripts/common.sh; need_packages "${build_packages[@]}" dpkg-dev file'
COPY . .
RUN ./run --version && cpack --config build/CPackConfig.cmake

FROM ${BASE}
RUN --mount=from=build,source=/src/build,target=/mnt \
    apt-get update && \
    DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
        /mnt/trajrun_*.deb skopeo && \
    rm -rf /var/lib/apt/lists/*
ENTRYPOINT ["trajrun"]
