/* The inner loop of json_parse() and json_dump(): copying what a string holds as it is. */
#pragma once

#include "common/base.h"

#include <endian.h>

/* Whether c stands for itself in a JSON string, however it is written. */
static inline bool json_is_plain(char c)
{
    return (signed char)c >= 0x20 && c != 0x7F && c != '"' && c != '\\';
}

/* Copies the plain bytes at the start of from, size at most, and returns how many they were. It may
 * write over any of the size bytes at to. */
static inline size_t json_copy_plain(char *to, const char *from, size_t size)
{
    const uint64_t ones = UINT64_MAX / 0xFF;
    size_t done = 0;

    for (uint64_t word; size - done >= sizeof(word); done += sizeof(word)) {
        uint64_t others;

        memcpy(&word, from + done, sizeof(word));
        memcpy(to + done, &word, sizeof(word));
        word = le64toh(word);
        /* Each term sets the top bit of one kind of byte. Only such a byte carries into the next,
         * so the lowest bit set is right. */
        others = (word | (word + ones) | (word - 0x20 * ones) | ((word ^ '"' * ones) - ones) |
                  ((word ^ '\\' * ones) - ones)) &
                 0x80 * ones;
        if (others)
            return done + (size_t)__builtin_ctzll(others) / 8;
    }
    for (; done < size && json_is_plain(from[done]); done++)
        to[done] = from[done];
    return done;
}
