/* Calibration of the processor's counter against CLOCK_MONOTONIC. */
#include "agent/clock.h"

enum {
    READING_TRIES = 5,
    SCALE_BITS = 32,
};

/* Readings are good to some 30 ns, so this gives the first rate to a few parts in 100,000. */
#define SHORTEST_BASELINE MILLISECOND

/* The tightest of a few tries, since any one may be interrupted. */
static struct clock_reading read_both(void)
{
    struct clock_reading best = {0};
    int64_t narrowest = NEVER;
    for (int i = 0; i < READING_TRIES; i++) {
        int64_t before = clock_monotonic();
        uint64_t counter = ticks_counter();
        int64_t width = clock_monotonic() - before;
        if (width < narrowest) {
            narrowest = width;
            best = (struct clock_reading){counter, before + width / 2};
        }
    }
    return best;
}

static int64_t measure_epoch_offset(void)
{
    /* A delay between the two reads can only make the difference smaller. */
    int64_t largest = INT64_MIN;
    for (int i = 0; i < READING_TRIES; i++) {
        struct timespec wall;
        clock_gettime(CLOCK_REALTIME, &wall);
        int64_t offset = wall.tv_sec * SECOND + wall.tv_nsec - clock_monotonic();
        if (offset > largest)
            largest = offset;
    }
    return largest;
}

void clock_start(struct node_clock *clock)
{
    *clock = (struct node_clock){.epoch_offset = measure_epoch_offset(), .first = read_both()};
    clock->latest = clock->first;
}

void clock_calibrate(struct node_clock *clock)
{
    int64_t wait = clock->first.monotonic + SHORTEST_BASELINE - clock_monotonic();
    if (wait > 0)
        nanosleep(&(struct timespec){.tv_nsec = wait}, NULL);

    struct clock_reading now = read_both();
    if (now.counter > clock->first.counter) {
        __uint128_t elapsed = (uint64_t)(now.monotonic - clock->first.monotonic);
        clock->scale = (uint64_t)((elapsed << SCALE_BITS) / (now.counter - clock->first.counter));
    }
    clock->latest = now;
}

int64_t clock_now(const struct node_clock *clock)
{
    return clock_monotonic() + clock->epoch_offset;
}

static __uint128_t scaled(const struct node_clock *clock, enum tick_source source, uint64_t ticks)
{
    return (__uint128_t)ticks * (source == TICKS_COUNTER ? clock->scale : 1ULL << SCALE_BITS);
}

/* Saturates low enough that adding a time to the result cannot overflow. */
static uint64_t whole_nanoseconds(__uint128_t value)
{
    const uint64_t most = INT64_MAX / 2;
    value >>= SCALE_BITS;
    return value < most ? (uint64_t)value : most;
}

uint64_t clock_duration(const struct node_clock *clock, enum tick_source source, uint64_t ticks)
{
    return whole_nanoseconds(scaled(clock, source, ticks));
}

int64_t clock_time(const struct node_clock *clock, enum tick_source source, uint64_t ticks)
{
    if (ticks == 0)
        return 0;
    uint64_t anchor =
        source == TICKS_COUNTER ? clock->latest.counter : (uint64_t)clock->latest.monotonic;
    int64_t time = clock->latest.monotonic + clock->epoch_offset;
    if (ticks >= anchor)
        time += (int64_t)clock_duration(clock, source, ticks - anchor);
    else
        time -= (int64_t)clock_duration(clock, source, anchor - ticks);
    return time > 0 ? time : 1;
}

uint64_t clock_increase(const struct node_clock *clock, enum tick_source source,
                        struct tick_shadow *shadow, uint64_t ticks)
{
    if (ticks <= shadow->ticks)
        return 0;
    __uint128_t exact = scaled(clock, source, ticks - shadow->ticks) + shadow->fraction;
    *shadow = (struct tick_shadow){ticks, (uint32_t)exact};
    return whole_nanoseconds(exact);
}
