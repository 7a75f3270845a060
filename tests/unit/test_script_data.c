/* A page's data reads back as the JSON that it was made from. */
#include "report/page/script_data.h"

#include "base/memory.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* Takes the value. */
static char *written(json_t *value)
{
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    script_data_write(value, out);
    fclose(out);
    json_decref(value);
    return text;
}

static void every_kind_of_value_is_spelled(void **state)
{
    (void)state;
    char *text =
        written(json_pack("{s:[IIibbn], s:[fffff], s:{}, s:[], s:s}", "<k>", (json_int_t)INT64_MIN,
                          (json_int_t)INT64_MAX, 100, 1, 0, "reals", 0.0, -0.00025, 1200.0,
                          0.1 + 0.2, 1e-9, "none", "empty", "text", "</script>\"\\\n\xc3\xa9"));
    assert_string_equal(text,
                        "{\"\\u003ck>\":[-9223372036854775808,9223372036854775807,100,true,false,"
                        "null],\"reals\":[0,-0.00025,1200,0.3,1e-09],\"none\":{},\"empty\":[],"
                        "\"text\":\"\\u003c/script>\\\"\\\\\\u000a\xc3\xa9\"}");
    free(text);
}

static void numbers_of_every_size_keep_fifteen_digits(void **state)
{
    (void)state;
    static const double leads[] = {1, 1.0000000000000002, M_PI, -M_E, 9.999999999999998};
    for (int power = -20; power <= 20; power++) {
        for (size_t i = 0; i < COUNT_OF(leads); i++) {
            double number = leads[i] * pow(10, power);
            char *text = written(json_real(number));
            assert_true(fabs(strtod(text, NULL) - number) <= 5.3e-15 * fabs(number));
            free(text);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_value_is_spelled),
        cmocka_unit_test(numbers_of_every_size_keep_fifteen_digits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
