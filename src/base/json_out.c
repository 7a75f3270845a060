/* Builds JSON with Jansson from values that Jansson alone would refuse or distort. */
#include "base/json_out.h"

#include "base/text.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

json_t *json_out_document(void)
{
    json_t *document = json_object();
    json_put_integer(document, "schema", 1);
    return document;
}

json_t *json_out_text(const char *text)
{
    if (!text)
        return json_null();
    char *valid = text_valid(text);
    json_t *string = json_string_nocheck(valid);
    free(valid);
    return string;
}

json_t *json_out_number(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

json_t *json_out_count(uint64_t count)
{
    return count <= INT64_MAX ? json_integer((json_int_t)count) : json_real((double)count);
}

void json_put_text(json_t *object, const char *key, const char *text)
{
    json_object_set_new(object, key, json_out_text(text));
}

void json_put_number(json_t *object, const char *key, double number)
{
    json_object_set_new(object, key, json_out_number(number));
}

void json_put_count(json_t *object, const char *key, uint64_t count)
{
    json_object_set_new(object, key, json_out_count(count));
}

void json_put_integer(json_t *object, const char *key, int64_t integer)
{
    json_object_set_new(object, key, json_integer(integer));
}

void json_put_bool(json_t *object, const char *key, bool value)
{
    json_object_set_new(object, key, json_boolean(value));
}

void json_put_null(json_t *object, const char *key)
{
    json_object_set_new(object, key, json_null());
}

void json_put_natural(json_t *object, const char *key, int64_t integer)
{
    json_object_set_new(object, key, integer < 0 ? json_null() : json_integer(integer));
}

json_t *json_put_object(json_t *object, const char *key)
{
    json_t *child = json_object();
    return json_object_set_new(object, key, child) == 0 ? child : NULL;
}

json_t *json_put_array(json_t *object, const char *key)
{
    json_t *child = json_array();
    return json_object_set_new(object, key, child) == 0 ? child : NULL;
}

json_t *json_push_object(json_t *array)
{
    json_t *child = json_object();
    return json_array_append_new(array, child) == 0 ? child : NULL;
}

int json_out_write(const json_t *document, FILE *out, struct error *err)
{
    if (json_dumpf(document, out, JSON_INDENT(1)) != 0 || fputc('\n', out) == EOF)
        return error_system(err, errno, "cannot write the JSON");
    return 0;
}
