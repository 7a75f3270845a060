/* A C++ program with a scoped region and a mangled name. */
#include "work.h"

#include <sonde.h>

namespace heat
{
template <typename Real> struct Grid {
    void relax(Real seconds)
    {
        sonde_region region("relax");
        work(seconds);
    }
};
} // namespace heat

int main()
{
    heat::Grid<double>().relax(0.2);
}
