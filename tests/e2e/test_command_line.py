"""Help, version, wrong usage and exit statuses of the `sonde` command."""

import re


def test_every_command_has_help_with_examples(sonde):
    listing = sonde("help").expect().stdout.split("Commands:\n")[1].split("\n\n")[0]
    names = re.findall(r"^  (\S+)", listing, re.MULTILINE)
    assert "run" in names
    for name in names:
        text = sonde("help", name).expect().stdout
        assert text.startswith(f"Usage: sonde {name}") and "Examples:" in text


def test_the_help_flag_gives_the_same_text(sonde):
    assert sonde("run", "--help").expect().stdout == sonde("help", "run").stdout


def test_wrong_usage_is_explained_on_standard_error(sonde):
    for arguments, hint in [((), "Usage:"), (("rnu",), "did you mean run?"),
                            (("run",), "too few arguments"),
                            (("run", "--intervall", "1", "true"), "did you mean --interval?")]:
        result = sonde(*arguments).expect(2)
        assert hint in result.stderr and not result.stdout


def test_a_message_cannot_steer_the_terminal(sonde):
    assert "\x1b" not in sonde("\x1b[2J").expect(2).stderr


def test_lost_output_is_a_failure(sonde):
    assert re.fullmatch(r"sonde \d+\.\d+\.\d+\n", sonde("--version").expect().stdout)
    result = sonde.execute(["sh", "-c", '"$0" --version >/dev/full', sonde.path]).expect(1)
    assert "cannot write to standard output" in result.stderr
