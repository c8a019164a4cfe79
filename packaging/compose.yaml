# Runs trajrun on the current folder:
#   docker compose -f packaging/compose.yaml run --rm trajrun eval SKILL.md
name: trajrun
services:
  trajrun:
    image: trajrun
    build: { context: .., dockerfile: packaging/Dockerfile }
    # The jail needs no added capability and no privileged mode.
    security_opt:
      - seccomp=unconfined # the default profile refuses user namespaces
      - apparmor=unconfined # the default profile refuses mounts
      - systempaths=unconfined # no new /proc can be mounted while parts of the old one are masked
    environment: [LLM_API_KEY, LLM_BASE_URL, LLM_MODEL, XDG_CACHE_HOME=/cache]
    working_dir: /work
    volumes:
      - ${PWD}:/work
      - cache:/cache # a task's overlay cannot be kept on the container's own overlay
volumes:
  cache:
