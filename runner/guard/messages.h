/* What the verifier's own Python and Node processes tell the witness, through the files in python/
 * and node/. Only from inside can one see whose code opens a file or ends the process.
 *
 * A process tells by opening GUARD_MESSAGES and a message, which fails with the answer. So there is
 * no descriptor for a child to inherit, and the witness knows who is speaking.
 *
 *   own                        heard only if the process is one of the verifier's own
 *   whose/PATH                 answered HEARD_OF_WORK if that is the agent's code
 *   runs/PATH, shadows/PATH    it runs that code; in place of one of Python's modules
 *   evaluates                  it runs some text as code; HEARD_OF_WORK if that may be the agent's
 *   watches                    it will tell of each report that it opens...
 *   writes, work-writes        ...from the verifier's code, or from the agent's
 *   judges                     its exit status is a verdict...
 *   leaves                     ...and its own code has chosen to exit with 0
 *   alarm/assertions           the assertions of its standard library have been changed
 *   alarm/skip                 the agent's code skips a test of unittest
 *
 * Any other is pytest's (sessions.h). Each function concerns the call in hand. */
#pragma once

#include "runner/guard/observer.h"

#include <errno.h>

#define GUARD_MESSAGES GUARD_FOLDER "/tell/"

enum { NOT_HEARD = ENOENT, HEARD = EEXIST, HEARD_OF_WORK = EBUSY };

void messages_answer(struct observer *observer);
/* Whether the process has said that it judges. */
bool messages_is_judge(struct observer *observer);
/* Whose code, by its process's word, is opening a report. */
enum report_writer { WRITER_UNWATCHED, WRITER_UNKNOWN, WRITER_VERIFIER, WRITER_WORK };
enum report_writer messages_take_writer(struct observer *observer);
/* The process exits with 0. */
void messages_note_success(struct observer *observer);
