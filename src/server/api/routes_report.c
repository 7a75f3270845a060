/* A job's report, as `sonde report` gives it. */
#include "base/limits.h"
#include "base/memory.h"
#include "report/page/page.h"
#include "server/api/answers.h"
#include "server/jobs/frames.h"
#include "server/jobs/reports.h"

#include <stdlib.h>

#define EPOCH_FROM 1e9 /* a time from here on is since the epoch */

enum form {
    FORM_JSON,
    FORM_PAGE,
    FORM_TEXT,
    FORM_CSV,
    FORM_HTML,
};

static const char *const form_names[] = {"json", "page", "text", "csv", "html", NULL};
static const char *const content_types[] = {"application/json", "application/json",
                                            "text/plain; charset=utf-8", "text/csv; charset=utf-8",
                                            "text/html; charset=utf-8"};

struct wish {
    int form;
    struct profile_options selection;
    struct report_options view;
};

static int read_wish(struct request *request, struct wish *wish)
{
    static const char *const views[] = {"job", "node", "rank", NULL};
    int view = VIEW_JOB;
    int64_t rank = -1, step = 0;
    *wish = (struct wish){.selection.region = request_parameter(request, "region"),
                          .view = {.node = request_parameter(request, "node"),
                                   .section = request_parameter(request, "section"),
                                   .all = request_parameter(request, "all") != NULL}};
    if (request_choice(request, "format", form_names, &wish->form) ||
        request_choice(request, "by", views, &view) ||
        request_integer(request, "rank", 0, LIMIT_RANKS, &rank) ||
        request_integer(request, "step", 1, UINT32_MAX, &step) ||
        request_number(request, "from", 0, LATEST_SECONDS, &wish->selection.from) ||
        request_number(request, "to", 0, LATEST_SECONDS, &wish->selection.to))
        return -1;
    if ((rank >= 0) + !!wish->view.node + (view != VIEW_JOB) > 1)
        return error_set(&request->problem, "give only one of by, node and rank");
    wish->view.view = rank >= 0 ? VIEW_RANK : wish->view.node ? VIEW_NODE : view;
    wish->view.rank = rank >= 0 ? (int32_t)rank : 0;
    wish->selection.step = (uint32_t)step;
    return 0;
}

/* Takes the document, or else writes the report. */
static int write_answer(struct request *request, enum form form, struct report *report,
                        json_t *document)
{
    if (form == FORM_JSON || form == FORM_PAGE)
        return request_answer(request, document);
    struct error *err = &request->problem;
    const struct report_format *format = report_format_find(form_names[form]);
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    int result = error_set(err, "there is too little memory for the report");
    if (out) {
        result = document ? page_write(document, out, err) : format->write(report, out, err);
        fclose(out);
    }
    json_decref(document);
    request->answer = (struct buffer){text, length, length};
    request->content_type = content_types[form];
    if (result == 0 && form == FORM_HTML)
        request_set_header(request, "Content-Disposition", "attachment; filename=report.html");
    return result == 0 ? STATUS_OK : STATUS_BAD_REQUEST;
}

static int answer_put_by(struct request *request, const struct job *job, const struct wish *wish)
{
    const struct profile_options *selection = &wish->selection;
    json_t *document = NULL;
    bool whole = wish->view.view == VIEW_JOB && !wish->view.all && !selection->step &&
                 !selection->region && selection->from == 0 && selection->to == 0;
    if (!whole || wish->form == FORM_TEXT || wish->form == FORM_CSV)
        return request_refuse(request, STATUS_GONE,
                              "this job's frames have expired: only its whole report is left, as "
                              "json, page or html");
    if (reports_fetch(request->store, job, &document, &request->problem) != 0)
        return STATUS_UNAVAILABLE;
    if (!document)
        return request_refuse(request, STATUS_GONE, "this job's frames have expired");
    if (wish->form == FORM_JSON)
        json_object_del(document, "page");
    return write_answer(request, wish->form, NULL, document);
}

static int load(struct request *request, const struct job *job,
                const struct profile_options *selection, struct profile **profile)
{
    struct frame_source *source =
        frames_source(request->store, job, request->server->storage.folder, &request->problem);
    if (!source)
        return STATUS_UNAVAILABLE;
    *profile = profile_load(source, selection, &request->problem);
    return *profile ? STATUS_OK : STATUS_BAD_REQUEST;
}

/* Only the frames say when the step started. */
static int make_relative(struct request *request, const struct job *job,
                         struct profile_options *selection)
{
    if (selection->from >= EPOCH_FROM || selection->to >= EPOCH_FROM) {
        struct profile *whole = NULL;
        int status = load(request, job, &(struct profile_options){selection->step}, &whole);
        if (status != STATUS_OK)
            return status;
        double start = (double)(whole->step ? whole->step->started : job->life.from) / 1e9;
        profile_destroy(whole);
        if (selection->to >= EPOCH_FROM && selection->to <= start)
            return request_refuse(request, STATUS_BAD_REQUEST, "the range ends before the step");
        if (selection->from >= EPOCH_FROM)
            selection->from = fmax(0, selection->from - start);
        if (selection->to >= EPOCH_FROM)
            selection->to -= start;
    }
    if (selection->to > 0 && selection->to <= selection->from)
        return request_refuse(request, STATUS_BAD_REQUEST, "to must be later than from");
    return STATUS_OK;
}

static int answer_from_frames(struct request *request, const struct job *job, struct wish *wish)
{
    struct profile *profile = NULL;
    int status = make_relative(request, job, &wish->selection);
    if (status != STATUS_OK ||
        (status = load(request, job, &wish->selection, &profile)) != STATUS_OK)
        return status;
    struct report *report = report_create(profile, &wish->view, &request->problem);
    if (!report)
        status = STATUS_BAD_REQUEST;
    else if (wish->form == FORM_JSON)
        status = request_answer(request, report_document(report));
    else
        status = write_answer(request, wish->form, report,
                              wish->form == FORM_PAGE ? page_document(report) : NULL);
    report_destroy(report);
    profile_destroy(profile);
    return status;
}

static int answer_report(struct request *request, const struct job *job, struct wish *wish)
{
    int64_t expired = 0;
    if (!job->recorded)
        return request_refuse(request, STATUS_NOT_FOUND,
                              "this job has no report, since it did not run under sonde run");
    if (stored_number(request->store, NUMBER_FRAMES_EXPIRED, &expired, &request->problem) != 0)
        return STATUS_UNAVAILABLE;
    return reports_first_stored(job) < expired ? answer_put_by(request, job, wish)
                                               : answer_from_frames(request, job, wish);
}

static int get_report(struct request *request)
{
    struct wish wish;
    struct job *job;
    if (read_wish(request, &wish) != 0)
        return STATUS_BAD_REQUEST;
    int status = answer_find_job(request, &job);
    if (status == STATUS_OK)
        status = answer_report(request, job, &wish);
    job_destroy(job);
    return status;
}

static const struct route table[] = {
    {"GET", "/api/v1/jobs/{id}/report", ROLE_USER, LANE_REPORT, get_report},
    {0},
};

const struct routes routes_report = {table};
