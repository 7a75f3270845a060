/* A web application built into the program by sonde_web_bundle (cmake/WebBundle.cmake). */
#ifndef SONDE_BASE_WEB_BUNDLE_H
#define SONDE_BASE_WEB_BUNDLE_H

/* Where a page's JSON goes. */
#define WEB_BUNDLE_DATA_MARK "<!--data-->"

#define WEB_BUNDLE_MISSING                                                                         \
    "this build of Sonde has no web page: build it from a release tarball, or install Node.js, "   \
    "run \"npm ci\" in web/ and build again"

/* UTF-8 text. All are NULL in a build that could not make the bundle. */
struct web_bundle {
    const char *script, *style; /* to serve as files */
    const char *page;           /* one file that holds both, and WEB_BUNDLE_DATA_MARK once */
};

#endif
