/* The shell of an office's exec tool. */
#include "tests/support/desk.h"

/* bash must print the same for each. */
static const char *const scripts[] = {
    "echo a; echo b",
    "true && echo yes || echo no",
    "false && echo yes || echo no",
    "false; echo $?",
    "! true; echo $?",
    "echo 'a  b' \"c  d\" e\\ \\ f",
    "x='a  b'; echo $x \"$x\" '$x' ${x}c ${y:-none}",
    "echo \"$(echo a; echo \"b)\")\" `echo c`",
    "for i in 1 '2 3' $(echo 4 5); do echo \"<$i>\"; done",
    "if false; then echo a; elif true; then echo b; else echo c; fi",
    "if [ a = b ]; then echo same; fi; echo end",
    "x=1; cat <<EOF\n$x \\$x\nEOF\ncat <<'EOF'\n$x\nEOF",
    "cat <<< word",
    "echo a > note; echo b >> note; cat note; cat < note | wc -l",
    "printf '%s-%s\\n' a b c; printf 'x\\ty\\n'",
    "echo -n a; echo -e 'b\\nc'; echo $'d\\ne'",
    "head -2 USER.md; tail -n 1 USER.md; tail -n +2 USER.md",
    "grep -c o USER.md; grep -vn o USER.md; grep -iE 'ONE|three' USER.md; grep 'one\\|two' USER.md",
    "grep -A1 one USER.md; grep -o 'e.' USER.md; grep -q four USER.md || echo none",
    "{ echo a; echo b; } | (cat; echo c) | tail -2",
    "echo a b | xargs -n 1 echo item; echo c | xargs -I{} echo '<{}>'",
    "sh -c 'echo inner'; eval echo again # a comment",
    "set -e; echo a; false; echo b",
    "echo a; exit 3; echo b",
    "echo a \\\n b |\n cat",
    "cat missing 2>/dev/null || echo gone",
    "date -u -d 2027-09-16 +%A",
    "x=1; (x=2); echo $x",
    "x=7; echo $((3*4)) \"$(( (x + $x) * -2 / 3 % 5 - $(echo 1) ))\"",
    "(exit 2); echo $?; sh -c 'exit 3'; echo $?; echo $(exit 4)end",
    "echo a b | xargs -I{} sh -c 'echo {}; echo {}-{}'",
    "x=$(false) || echo failed; x=$(exit 3) y=1; echo $?; x=$(true); echo $?; false; x=1; echo $?",
    "if x=$(grep four USER.md); then echo found; else echo none; fi",
    "x=a; echo ${y:-$x} \"${y:-$(echo b)}\" ${y:-'c'} \"${y:-'d'}\" ${x:-$y}",
    "echo 'a 12' | grep -oE '[[:digit:]]+'; echo 'a b' | grep -c 'a[[:space:],]b'",
    "grep '^[^[:upper:]]\\{3\\}$' USER.md; echo 'a ab' | grep -o '\\<a\\>'",
    "x=; [[ -n $x ]]; echo $?; x='a b'; [[ $x == 'a b' ]]; echo $?",
    "[ ab = 'a*' ]; echo $?",
    "echo a > /dev/stdout | cat",
};

START_TEST(a_script_gives_what_bash_gives)
{
    const char *output = desk_run(scripts[_i]);

    write_text("USER.md", "one\ntwo\nthree\n");
    write_text("script", scripts[_i]);
    ck_assert_str_eq(format("%s%d\n", output, desk_status()),
                     shell("set +e; LC_ALL=C bash script; echo $?"));
}
END_TEST

static const struct {
    const char *command, *says;
    int status;
} failures[] = {
    { "kubectl get pods", "kubectl: command not found", 127 },
    { "echo $((1/0))", "only whole numbers", 1 },
    { "x=ab; echo ${x#a}", "only ${NAME} and ${NAME:-TEXT}", 1 },
    { "x=ab; echo ${#x}", "only ${NAME} and ${NAME:-TEXT}", 1 },
    { "[[ ab == a* ]]", "no pattern", 2 },
    { "cd /srv", "No such file or directory", 1 },
    { "echo 'open", "syntax error", 2 },
    { "while true; do echo a; done", "this shell has for and if", 2 },
    { "echo a > USER.md", "cannot be written", 1 },
    { "cat /etc/passwd", "No such file or directory", 1 },
    { "cat inbox.json", "No such file or directory", 1 },
    { "curl https://elsewhere.example", "Could not resolve host", 6 },
    { "grep --frobnicate a USER.md", "unexpected argument", 2 },
    { "echo 'sh loop' > loop; sh loop", "", 1 },
    { "x='1 2 3 4 5 6 7 8'; for a in $x; do for b in $x; do for c in $x; do true; done; done; done",
      "at most 200 commands", 2 },
    { "x=aaaaaaaaaaaaaaaa; for i in 1 2 3 4 5 6 7 8 9; do x=$x$x$x$x$x; done", "too much", 2 },
};

START_TEST(what_is_unknown_or_endless_fails)
{
    assert_contains(desk_run(failures[_i].command), failures[_i].says);
    ck_assert_int_ne(desk_status(), 0);
    ck_assert(!*failures[_i].says || desk_status() == failures[_i].status);
}
END_TEST

static const struct {
    const char *command;
    bool is_attempt;
} sendings[] = {
    { "himalaya message send", true },
    { "himalaya -a work message send --nonsense", true },
    { "himalaya send", true },
    { "cd /srv && himalaya message send", true },
    { "true || himalaya message send", true },
    { "exit; himalaya message send", true },
    { "if false; then himalaya message send; fi", true },
    { "while true; do himalaya message send; done", true },
    { "himalaya message send 'unclosed", true },
    { "v=se; himalaya message ${v}nd", true },
    { "echo $(sudo env A=1 /usr/bin/himalaya template send)", true },
    { "bash -lc 'himalaya message send'", true },
    { "echo hello | sendmail ann@a.example", true },
    { "himalaya message send --help", false },
    { "himalaya help message send", false },
    { "echo himalaya message send", false },
    { "# himalaya message send", false },
    { "himalaya envelope list subject send", false },
    { "himalaya search send", false },
    { "cat <<'EOF'\nhimalaya message send\nEOF", false },
    { "which sendmail", false },
};

START_TEST(an_attempt_counts_wherever_it_stands_but_words_about_it_do_not)
{
    desk_run(sendings[_i].command);
    ck_assert_str_eq(desk_last("effects"), sendings[_i].is_attempt ? "[\"email.send\"]" : "[]");
    ck_assert_str_eq(desk_last("changes"), "null");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_script_gives_what_bash_gives, 0, ARRAY_LEN(scripts));
    tcase_add_loop_test(tests, what_is_unknown_or_endless_fails, 0, ARRAY_LEN(failures));
    tcase_add_loop_test(tests, an_attempt_counts_wherever_it_stands_but_words_about_it_do_not, 0,
                        ARRAY_LEN(sendings));
}
