"""The systemd units and the server's sample settings. Nothing here is started."""

from support import ROOT, run

FOLDER = ROOT / "packaging" / "systemd"


def test_systemd_finds_no_fault_in_the_units(sonde):
    units = [sonde.directory / unit.name for unit in FOLDER.glob("*.service")]
    for unit in units:
        text = (FOLDER / unit.name).read_text()
        unit.write_text(text.replace("ExecStart=sonde ", f'ExecStart="{sonde.path}" '))
    result = run(["systemd-analyze", "verify", "--man=no", *units]).expect()
    # An unknown key is only a warning, and the machine's own units may have some.
    assert len(units) == 4 and "sonde-" not in result.stdout + result.stderr


def test_the_servers_settings_are_valid_with_every_line_switched_on(sonde):
    sample = (FOLDER / "server.conf").read_text()
    lines = [line.lstrip("#") for line in sample.splitlines() if " = " in line]
    (sonde.directory / "server.conf").write_text("\n".join(lines))
    assert len(lines) >= 10
    result = sonde("serve", "--data", "data", "--store", "nowhere", "--listen", "127.0.0.1:0",
                   env={"SONDE_CONFIG": sonde.directory / "server.conf"})
    [line] = result.expect(2).stderr.splitlines()
    assert '"nowhere" is not a URL' in line
