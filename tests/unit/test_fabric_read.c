/* The readers of the InfiniBand tools' output, hosts, and the messages that carry a fabric. */
#include "fabric/read.h"
#include "fabric/route.h"
#include "fabric/wire.h"
#include "fabric_fixture.h"

static const char records[] =
    "#\n"
    "# Initiated from node 0000000000000030 port 0000000000000031\n"
    "\n"
    "vendid=0x2c9\n"
    "switchguid=0x10(10)\n"
    "Switch\t8 \"S-0000000000000010\"\t\t# \"rack #1 \"top\"\" enhanced port 0 lid 1 lmc 0\n"
    "[1][ext 7]\t\"H-0000000000000020\"[1](21) \t\t# \"a.site mlx5_10\" lid 2 4xHDR\n"
    "[2]\t\"H-0000000000000030\"[2](32) \t\t# \"a.site mlx5_2\" lid 4 2xFDR10\n"
    "[8]\t\"H-0000000000000040\"[1](40) \t\t# \"Mellanox Technologies Aggregation Node\" lid 6 "
    "4xZDR\n"
    "\n"
    "caguid=0x20\n"
    "Ca\t1 \"H-0000000000000020\"\t\t# \"a.site mlx5_10\"\n"
    "[1](21) \t\"S-0000000000000010\"[1][ext 7]\t\t# lid 2 lmc 1 \"rack\" lid 1 4xHDR\n"
    "\n"
    "caguid=0x40\n"
    "Ca\t1 \"H-0000000000000040\"\t\t# \"Mellanox Technologies Aggregation Node\"\n"
    "[1](40) \t\"S-0000000000000010\"[8]\t\t# lid 6 lmc 0 \"rack\" lid 1 4x???\n"
    "\n"
    "caguid=0x30\n"
    "Ca\t2 \"H-0000000000000030\"\t\t# \"a.site mlx5_2\"\n"
    "[2](32) \t\"S-0000000000000010\"[2]\t\t# lid 4 lmc 0 \"rack\" lid 1 2xQDR\n";

static const char ports[] =
    "DR path slid 0; dlid 0; 0 -> new Channel Adapter {0000000000000021} portnum 1 lid 0-0 \"\"\n"
    "CA 3 1 0x0000000000000031 4x EDR - SW 1 2 0x0000000000000010 ( 'MT4119 ConnectX5 Mellanox "
    "Technologies' - 'it's #1' )\n"
    "SW 1 4 0x0000000000000010 4x ???                   'it's #1'\n"
    "SW 1 3 0x0000000000000010 ?? SDR                   'it's #1'\n"
    "SW 1 2 0x0000000000000010 4x EDR - CA 3 1 0x0000000000000031 ( 'it's #1' - 'MT4119' )\n"
    "SW 1 1 0x0000000000000010 4x EDR - CA 2 1 0x0000000000000021 ( 'it's #1' - ' b HCA-1 ' )\n"
    "CA 2 1 0x0000000000000021 4x EDR - SW 1 1 0x0000000000000010 ( ' b HCA-1 ' - 'it's #1' )\n";

static const char tables[] =
    "Unicast lids [0x0-0x4] of switch DR path slid 0; dlid 0; 0,1 guid 0x0000000000000010 (x):\n"
    "  Lid  Out   Destination\n"
    "       Port     Info \n"
    "0x0001 000 : (Switch portguid 0x0000000000000010: 'x')\n"
    "0x0002 001 : (Channel Adapter portguid 0x0000000000000021: 'a')\n"
    "0x0004 002 \n"
    "3 valid lids dumped \n";

static struct error err;

/* Writes `text`, with its first `old` replaced, to the file "f". */
static const char *edited(const char *text, const char *old, const char *new)
{
    const char *at = strstr(text, old);
    assert_non_null(at);
    char *whole = xformat("%.*s%s%s", (int)(at - text), text, new, at + strlen(old));
    scratch_write_text("f", whole);
    free(whole);
    return "f";
}

static struct fabric *read_text(const char *text)
{
    struct fabric *fabric = fabric_read(edited(text, "", ""), &err);
    if (!fabric)
        fail_msg("%s", err.text);
    return fabric;
}

static void records_give_nodes_links_and_hosts(void **state)
{
    (void)state;
    struct fabric *fabric = read_text(records);
    assert_int_equal(fabric->links.count, 3);
    assert_string_equal(fabric->nodes.items[0].description, "rack #1 \"top\"");
    assert_int_equal(fabric->nodes.items[3].kind, FABRIC_AGGREGATOR);
    assert_close(fabric_rate_bytes(fabric->links.items[0].rate), 25e9);
    assert_string_equal(fabric_rate_text(fabric->links.items[1].rate).text, "2x QDR");
    assert_true(isnan(fabric_rate_bytes(fabric->links.items[2].rate)));

    assert_int_equal(fabric->hosts.count, 1);
    const struct fabric_host *host = fabric->hosts.items;
    assert_int_equal(host->rails.count, 2);
    assert_int_equal(host->rails.items[0], fabric_port_by_guid(fabric, 0x30, 2));
    assert_int_equal(fabric->ports.items[host->rails.items[1]].lmc, 1);
    assert_int_equal(fabric_host_by_name(fabric, "a"), 0);
    assert_int_equal(fabric_host_by_name(fabric, "a.elsewhere"), INDEX_NONE);
    fabric_destroy(fabric);
}

static void port_lines_and_labels(void **state)
{
    (void)state;
    struct fabric *fabric = read_text(ports);
    assert_int_equal(fabric->links.count, 2);
    assert_int_equal(fabric->nodes.items[0].port_count, 4);
    assert_string_equal(fabric->nodes.items[0].description, "it's #1");
    assert_int_equal(fabric_host_by_name(fabric, "b.site"), fabric->nodes.items[1].host);
    assert_false(fabric->hosts.items[fabric->nodes.items[2].host].named);

    scratch_write_text("map", "# names\n0x10 \"leaf #0\" # top\n0x31\tstore # b\n0x21 \"rack 3\"\n"
                              "0x99 \"elsewhere\"\n");
    assert_int_equal(fabric_read_labels(fabric, "map", &err), 0);
    assert_string_equal(fabric_node_name(&fabric->nodes.items[0]), "leaf #0");
    assert_int_equal(fabric_host_by_name(fabric, "store"), fabric->nodes.items[2].host);
    assert_int_equal(fabric_host_by_name(fabric, "b"), fabric->nodes.items[1].host);
    scratch_write_text("map", "0x10 \"a\"\n0x21 \"cut\n");
    assert_int_equal(fabric_read_labels(fabric, "map", &err), -1);
    assert_contains(err.text, "map:2: expected 0xGUID");
    fabric_destroy(fabric);
}

static void a_topology_cut_anywhere_is_refused_by_line(void **state)
{
    (void)state;
    const char *const texts[] = {records, ports};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        for (size_t length = 0; length < strlen(texts[i]) - 1; length++) {
            scratch_write("f", texts[i], length);
            if (fabric_read("f", &err))
                fail_msg("text %zu was taken at %zu bytes", i, length);
            assert_true(strncmp(err.text, "f:", 2) == 0 && strspn(err.text + 2, "0123456789"));
        }
    }
}

static void contradictions_are_refused_by_line(void **state)
{
    (void)state;
    static const char *const cases[][4] = {
        {records, "[8]\t\"H", "[9]\t\"H", "f:9: 0x0000000000000010 has no port 9"},
        {records, "[2]\t\"H", "[1]\t\"H", "f:8: port 1 of 0x0000000000000010 is listed twice"},
        {records, "10\"[8]", "10\"[7]", "f:17: port 1 of 0x0000000000000040 already has a link"},
        {records, "lid 2 lmc 1", "lid 3 lmc 1", "f:13: 0x0000000000000020 has LID 3 here"},
        {records, "lid 2 4x", "lid 50000 4x", "f:7: LID 50000 is past the last"},
        {records, "Ca\t2 \"H-0000000000000030", "Ca\t2 \"H-0000000000000020", "f:20: "},
        {records, "Ca\t2 ", "Ca\t1 ", "f:20: 0x0000000000000030 has no port 2"},
        {records, "\"H-0000000000000020\"[1]", "\"S-0000000000000020\"[1]", "f:12: "},
        {records, "caguid=0x20", "hello", "f:11: this line is cut, or is not from ibnetdiscover"},
        {ports, "- CA 3 1 0x0000000000000031 ( 'it's #1' - 'MT4119' )", "'x'",
         "f:2: this link leads to port 2 of 0x0000000000000010, which is listed without a link"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_null(fabric_read(edited(cases[i][0], cases[i][1], cases[i][2]), &err));
        assert_contains(err.text, cases[i][3]);
    }
}

static void tables_give_routes_or_are_refused(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"0x0004 002 \n3 valid lids dumped \n", "", "f:5: the table of 0x0000000000000010 is cut"},
        {"0x0004 002 \n3 valid lids dumped \n", "0x0004 00", "f:6: this row is cut"},
        {"0x0004 002 \n", "", "f:6: the table should have 3 rows, but has 2"},
        {"0x0004 002", "0x0004 009", "f:6: 0x0000000000000010 has no port 9"},
        {"0x0004 002", "0x0005 002", "f:6: LID 0x5 is out of order, or outside"},
        {"0021: 'a'", "0022: 'a'", "f:5: LID 2 is 0x0000000000000022 here"},
        {"0010 (x)", "0011 (x)", "f:1: the topology has no switch"},
        {"0x4]", "0xc000]", "f:1: a subnet has at most 49151 LIDs"},
        {tables, "", "holds no unicast table"},
    };
    struct fabric *fabric = read_text(records);
    struct fabric_route route;
    uint32_t from = fabric_endpoint(fabric, "a", &err), to = fabric_endpoint(fabric, "2", &err);
    assert_int_equal(fabric_endpoint(fabric, "0x0000000000000021", &err), to);
    assert_int_equal(fabric_endpoint(fabric, "a.site mlx5_10", &err), to);
    assert_int_equal(fabric_route(fabric, from, to, &route, &err), -1);
    assert_contains(err.text, "has no known forwarding table");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(fabric_read_tables(fabric, edited(tables, cases[i][0], cases[i][1]), &err),
                         -1);
        assert_contains(err.text, cases[i][2]);
    }
    assert_int_equal(fabric_read_tables(fabric, edited(tables, "", ""), &err), 0);
    assert_int_equal(fabric_route(fabric, from, to, &route, &err), 0);
    assert_int_equal(route.count, 2);
    assert_int_equal(route.ports[1], fabric_port_by_guid(fabric, 0x10, 1));
    fabric_destroy(fabric);
}

static void messages_lose_nothing_and_refuse_damage(void **state)
{
    (void)state;
    struct fabric *fabric = tree_create((struct tree){2, 4, 2, .best = EDR, true, true});
    fabric->time_ns = 12345;
    fabric->nodes.items[8].adaptive = true;
    uint64_t unlabelled = fabric_digest(fabric);
    fabric_set_label(fabric, LEAF, "rack\xff");
    assert_int_not_equal(fabric_digest(fabric), unlabelled);
    struct buffer bytes = {0};
    fabric_encode(fabric, &bytes);
    struct fabric *copy = fabric_decode(bytes.data, bytes.length, &err);
    assert_int_equal(fabric_digest(copy), fabric_digest(fabric));
    assert_int_equal(copy->time_ns, 12345);
    assert_false(fabric_message_is_sweep(bytes.data, bytes.length));
    for (size_t length = 0; length < bytes.length; length++)
        assert_null(fabric_decode(bytes.data, length, &err));
    bytes.data[bytes.length / 2] ^= 1;
    assert_null(fabric_decode(bytes.data, bytes.length, &err));

    /* Enough for several frames, so that a cut between two of them is tried. */
    struct fabric_sweep sweep = {7, 8, 0.5}, back;
    for (uint64_t guid = 0; guid < 40000; guid++) {
        VEC_PUSH(&sweep.readings, (struct fabric_reading){guid, 1, 3, 1, 9});
        for (int counter = 0; counter < FABRIC_COUNTERS; counter++)
            sweep.readings.items[guid].values[counter] = hash_combine(guid, counter);
    }
    bytes.length = 0;
    fabric_sweep_encode(&sweep, &bytes);
    assert_true(fabric_message_is_sweep(bytes.data, bytes.length));
    assert_null(fabric_decode(bytes.data, bytes.length, &err));
    char *second = memmem(bytes.data + 1, bytes.length - 1, "SNDF", 4);
    assert_non_null(second);
    assert_int_equal(fabric_sweep_decode(bytes.data, second - bytes.data, &back, &err), -1);
    assert_int_equal(fabric_sweep_decode(bytes.data, bytes.length, &back, &err), 0);
    assert_true(back.topology == 7 && back.time_ns == 8 && back.readings.count == 40000);
    assert_memory_equal(back.readings.items[39999].values, sweep.readings.items[39999].values,
                        sizeof sweep.readings.items->values);
    free(back.readings.items);
    free(sweep.readings.items);
    free(bytes.data);
    fabric_destroy(copy);
    fabric_destroy(fabric);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_give_nodes_links_and_hosts),
        cmocka_unit_test(port_lines_and_labels),
        cmocka_unit_test(a_topology_cut_anywhere_is_refused_by_line),
        cmocka_unit_test(contradictions_are_refused_by_line),
        cmocka_unit_test(tables_give_routes_or_are_refused),
        cmocka_unit_test(messages_lose_nothing_and_refuse_damage),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
