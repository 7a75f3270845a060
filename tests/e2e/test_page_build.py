"""cmake/WebBundle.cmake without Node.js's modules: with a release's bundle, and without."""

import shutil
import sys

from support import ROOT, run

PROJECT = """
cmake_minimum_required(VERSION 3.18)
project(embedding C)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
set(SONDE_GENERATED ${PROJECT_BINARY_DIR})
set(folder "a variable of the caller's")
include(cmake/WebBundle.cmake)
add_executable(show show.c)
target_include_directories(show PRIVATE ${SOURCES})
sonde_web_bundle(show report)
"""

SHOW = """
#include "base/web_bundle.h"
#include <stdio.h>
extern const struct web_bundle web_bundle_report;
int main(void) { fputs(web_bundle_report.page ? web_bundle_report.page : "none", stdout); }
"""


def test_a_prebuilt_bundle_is_embedded_and_none_still_builds(tmp_path):
    shutil.copytree(ROOT / "cmake", tmp_path / "cmake")
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    (tmp_path / "show.c").write_text(SHOW)
    build = tmp_path / "build"

    def embedded():
        run(["cmake", "--build", build]).expect()
        return run([build / "show"]).expect().stdout

    configured = run(["cmake", "-S", tmp_path, "-B", build, f"-DSOURCES={ROOT / 'src'}",
                      f"-DPython3_EXECUTABLE={sys.executable}"]).expect()
    assert "Building without the report page" in configured.stdout
    assert embedded() == "none"

    dist = tmp_path / "web" / "dist"
    run(["node", ROOT / "web" / "tools" / "bundle.mjs", dist, "report"]).expect()
    assert embedded() == (dist / "report.html").read_text(encoding="utf-8")
