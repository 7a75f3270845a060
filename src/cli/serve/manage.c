/* Changes users and tokens straight in the store. */
#include "cli/serve/manage.h"

#include "base/line_reader.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/command.h"
#include "server/access/access.h"
#include "server/storage.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct task {
    struct access *access;
    struct store *store;
    char **words; /* after the verb */
    int count;
};

static const char *field(const json_t *entry, const char *key)
{
    return json_string_value(json_object_get(entry, key));
}

static int list(const struct task *task, struct error *err)
{
    (void)err;
    json_t *users = access_list_users(task->access), *entry;
    json_t *tokens = access_list_tokens(task->access, NULL);
    size_t i;
    json_array_foreach(users, i, entry)
        printf("user\t%s\t%s\t%s\n", field(entry, "user"), field(entry, "role"),
               json_is_true(json_object_get(entry, "password")) ? "password" : "no password");
    json_array_foreach(tokens, i, entry)
    {
        char *label = text_safe(field(entry, "label"));
        double created = json_number_value(json_object_get(entry, "created"));
        printf("token\t%s\t%s\t%s\t%s\t%s\n", field(entry, "user"), field(entry, "role"),
               field(entry, "id"), units_date((int64_t)(created * 1e9)).text, label);
        free(label);
    }
    json_decref(users);
    json_decref(tokens);
    return EXIT_SUCCESS;
}

static char *first_line(struct error *err)
{
    struct line_reader *lines = line_reader_open("-", err);
    struct line line;
    int got = lines ? line_reader_next(lines, &line, err) : -1;
    char *text = got < 0 ? NULL : xstrdup(got ? line.text : "");
    line_reader_close(lines);
    return text;
}

static char *read_password(struct error *err)
{
    if (!isatty(STDIN_FILENO))
        return first_line(err);
    const char *typed = getpass("Password: ");
    char *password = xstrdup(typed ? typed : "");
    if ((typed = getpass("Again: ")) && strcmp(typed, password) == 0)
        return password;
    free(password);
    error_set(err, "the two passwords differ");
    return NULL;
}

static int set_password(const struct task *task, struct error *err)
{
    char *password = read_password(err);
    bool done =
        password && access_check_password(password, err) == 0 &&
        access_set_user(task->access, task->store, task->words[0], ROLE_NONE, password, err) == 0;
    free(password);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int set_role(const struct task *task, struct error *err)
{
    enum role role;
    if (role_parse(task->words[1], &role, err) != 0)
        return EXIT_USAGE;
    return access_set_user(task->access, task->store, task->words[0], role, NULL, err) != 0;
}

static int remove_user(const struct task *task, struct error *err)
{
    return access_remove_user(task->access, task->store, task->words[0], err) != 0;
}

static int make_token(const struct task *task, struct error *err)
{
    struct grant grant = {.user = task->words[0], .role = ROLE_USER};
    if (task->count > 1 && role_parse(task->words[1], &grant.role, err) != 0)
        return EXIT_USAGE;
    grant.label = task->count > 2 ? task->words[2] : "";
    char secret[SECRET_BYTES];
    json_t *token = access_grant(task->access, task->store, &grant, secret, err);
    if (!token)
        return EXIT_FAILURE;
    puts(secret);
    json_decref(token);
    return EXIT_SUCCESS;
}

static int revoke_token(const struct task *task, struct error *err)
{
    return access_revoke(task->access, task->store, task->words[0], NULL, err) != 0;
}

static const struct verb {
    const char *name;
    int least, most;
    int (*run)(const struct task *task, struct error *err);
} verbs[] = {
    {"list", 0, 0, list},          {"password", 1, 1, set_password}, {"role", 2, 2, set_role},
    {"remove", 1, 1, remove_user}, {"token", 1, 3, make_token},      {"revoke", 1, 1, revoke_token},
};

static int run_verb(const struct verb *verb, struct task *task, const struct settings *settings,
                    struct error *err)
{
    struct storage storage;
    int status = EXIT_FAILURE;
    task->access = access_create();
    if (storage_configure(&storage, settings, err) == 0 &&
        (task->store = storage_prepare(&storage, err)) &&
        access_refresh(task->access, task->store, err) == 0)
        status = verb->run(task, err);
    access_destroy(task->access);
    store_close(task->store);
    storage_clear(&storage);
    return status;
}

int manage_access(const struct settings *settings, struct error *err)
{
    int count;
    char **words = settings_operands(settings, &count);
    struct task task = {.words = words + 1, .count = count - 1};
    for (const struct verb *verb = verbs; count && verb < verbs + COUNT_OF(verbs); verb++) {
        if (strcmp(verb->name, words[0]) != 0)
            continue;
        if (task.count < verb->least || task.count > verb->most) {
            error_set(err, "too %s arguments for '%s'", task.count < verb->least ? "few" : "many",
                      verb->name);
            return EXIT_USAGE;
        }
        if (task.count && verb->run != revoke_token && access_check_name(words[1], err) != 0)
            return EXIT_USAGE;
        return run_verb(verb, &task, settings, err);
    }
    error_set(err, "expected list, password, role, remove, token or revoke");
    return EXIT_USAGE;
}
