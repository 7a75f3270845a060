/* Settings: flags, units, the order of sources, and the messages for mistakes. */
#include "base/settings.h"
#include "scratch.h"

#include <sys/stat.h>

static const struct setting options[] = {
    {.name = "output", .letter = 'o', .type = SETTING_TEXT, .argument = "FILE"},
    {.name = "quiet", .letter = 'q', .type = SETTING_SWITCH},
    {.name = "colour", .type = SETTING_SWITCH, .fallback = "yes"},
    {.name = "top", .type = SETTING_INTEGER, .fallback = "10", .min = 1, .max = 99},
    {.name = "password", .type = SETTING_TEXT, .secret = true},
    {NULL},
};

static struct error err;
static struct settings *parsed;

/* The result lasts until the next call. */
static const struct settings *parse(const char *line, bool stop_at_operand)
{
    static char text[256], *argv[32];
    int argc = 0;
    snprintf(text, sizeof text, "%s", line);
    for (char *word = strtok(text, " "); word; word = strtok(NULL, " "))
        argv[argc++] = word;
    settings_destroy(parsed);
    return parsed = settings_parse("run", options, argc, argv, stop_at_operand, &err);
}

static int isolate(void **state)
{
    (void)state;
    return clearenv();
}

static void flags_take_every_usual_form(void **state)
{
    (void)state;
    const struct settings *settings =
        parse("a -qox --output=y --no-colour - --sync OFF --interval 200ms --live-bytes 2MiB -- -q",
              false);
    int count;
    char **operands = settings_operands(settings, &count);
    assert_true(count == 3 && !operands[3]);
    assert_string_equal(operands[2], "-q");
    assert_string_equal(settings_text_at(settings, "output", 0), "x");
    assert_string_equal(settings_text(settings, "output"), "y");
    assert_true(settings_switch(settings, "quiet") && !settings_switch(settings, "colour"));
    assert_true(settings_integer(settings, "top") == 10 && !settings_given(settings, "top"));
    settings_export(settings);
    assert_string_equal(getenv("SONDE_SYNC"), "off");
    assert_string_equal(getenv("SONDE_INTERVAL"), "0.2");
    assert_string_equal(getenv("SONDE_LIVE_BYTES"), "2097152");
    assert_null(getenv("SONDE_OUTPUT"));
}

static void a_program_keeps_its_own_flags(void **state)
{
    (void)state;
    assert_false(settings_switch(parse("-o x ./app --help", true), "help"));
    assert_true(settings_switch(parse("-o x --help --nonsense", true), "help"));
}

static void wrong_flags_are_explained(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"--ouptut x", "did you mean --output?"},
        {"-output x", "did you mean --output?"},
        {"-z", "unknown option -z"},
        {"-o", "needs a value"},
        {"-o -- app", "needs a value"},
        {"--top 100", "between 1 and 99"},
        {"--top 1.5", "not a whole number"},
        {"--interval nan", "not a time"},
        {"--live-bytes 1e30", "not a size"},
        {"--sync of", "not one of clock|off|barrier"},
        {"--password x", "set SONDE_PASSWORD"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_null(parse(cases[i][0], false));
        assert_contains(err.text, cases[i][1]);
    }
}

static void flags_beat_variables_which_beat_files(void **state)
{
    assert_int_equal(mkdir(".config", 0700) | mkdir(".config/sonde", 0700), 0);
    scratch_write_text(".config/sonde/sonde.conf", "# mine\r\nInterval = 4 # s\r\nsync='off'\r\n");
    scratch_write_text("named", "SONDE_INTERVAL=3\n");
    setenv("HOME", *state, 1);
    assert_int_equal(settings_number(parse("", false), "interval"), 4);
    setenv("SONDE_CONFIG", "named", 1);
    assert_int_equal(settings_number(parse("", false), "interval"), 3);
    setenv("SONDE_INTERVAL", "2", 1);
    assert_int_equal(settings_number(parse("", false), "interval"), 2);
    assert_int_equal(settings_number(parse("--interval 1m", false), "interval"), 60);
    assert_string_equal(settings_text(parsed, "sync"), "off");
}

static void wrong_variables_and_keys_are_explained(void **state)
{
    (void)state;
    setenv("SONDE_RUN", "x", 1);
    setenv("SONDE_INTERNAL_ANYTHING", "x", 1);
    setenv("SONDE_INTERVALL", "2", 1);
    assert_contains(settings_warning_at(parse("", false), 0), "did you mean SONDE_INTERVAL?");
    assert_null(settings_warning_at(parsed, 1));

    setenv("SONDE_CONFIG", "wrong", 1);
    assert_null(parse("", false));
    assert_contains(err.text, "cannot open wrong");
    scratch_write_text("wrong", "\nsnyc = off\n");
    assert_null(parse("", false));
    assert_string_equal(err.text, "wrong:2: unknown setting \"snyc\"; did you mean sync?");
    setenv("SONDE_SYNC", "never", 1);
    assert_null(parse("", false));
    assert_contains(err.text, "SONDE_SYNC: ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(flags_take_every_usual_form, isolate),
        cmocka_unit_test_setup(a_program_keeps_its_own_flags, isolate),
        cmocka_unit_test_setup(wrong_flags_are_explained, isolate),
        cmocka_unit_test_setup(flags_beat_variables_which_beat_files, isolate),
        cmocka_unit_test_setup(wrong_variables_and_keys_are_explained, isolate),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
