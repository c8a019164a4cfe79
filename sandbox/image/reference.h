/* Names of images, as Docker spells them: [HOST[:PORT]/]PATH[:TAG][@sha256:HEX]. */
#pragma once

#include "common/error.h"

#define DIGEST_PREFIX "sha256:"

/* The full spelling: "debian" is "docker.io/library/debian:latest". The caller frees it. */
char *reference_normalize(const char *name, struct error *err);
/* Whether a full name's registry is this machine. */
bool reference_is_loopback(const char *full_name);
/* A full name as skopeo takes it, without the tag that a digest overrides. The caller frees it. */
char *reference_for_pull(const char *full_name);
/* Borrowed: the 64 digits of "sha256:HEX", or NULL for anything else, NULL too. */
const char *digest_hex(const char *digest);
/* Borrowed: the 12 to 64 digits that start a digest, with or without "sha256:", or NULL. */
const char *digest_abbreviation(const char *text);
