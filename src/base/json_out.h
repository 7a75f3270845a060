/* Builds JSON with Jansson from values that Jansson alone would refuse or distort. */
#ifndef SONDE_BASE_JSON_OUT_H
#define SONDE_BASE_JSON_OUT_H

#include "base/error.h"

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* A new object that holds "schema": 1. */
json_t *json_out_document(void);

/* New values. Any bytes make a valid string (see text_valid), and NULL makes null. A number that is
 * not finite makes null. A count past 2^63 becomes a real instead of turning negative. */
json_t *json_out_text(const char *text);
json_t *json_out_number(double number);
json_t *json_out_count(uint64_t count);

/* The same, set in `object`. Keys are the program's own, never users' text. */
void json_put_text(json_t *object, const char *key, const char *text);
void json_put_number(json_t *object, const char *key, double number);
void json_put_count(json_t *object, const char *key, uint64_t count);
void json_put_integer(json_t *object, const char *key, int64_t integer);
void json_put_bool(json_t *object, const char *key, bool value);
void json_put_null(json_t *object, const char *key);

/* For ranks, ids and levels where a negative value means "none": that makes null. */
void json_put_natural(json_t *object, const char *key, int64_t integer);

/* Each adds an empty container and returns it, still owned by its parent. */
json_t *json_put_object(json_t *object, const char *key);
json_t *json_put_array(json_t *object, const char *key);
json_t *json_push_object(json_t *array);

/* Writes the document, indented, and a newline. */
int json_out_write(const json_t *document, FILE *out, struct error *err);

#endif
