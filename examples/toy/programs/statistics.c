#include <stdio.h>

#include "statistics.h"

int main(void) {
    double samples[] = {2.5, -1, 8};
    Option_Range found = range_of((slice_float){samples, 3});
    if (found.tag == Option_Range_Some)
        printf("%g to %g\n", found.Some.value.low, found.Some.value.high);
}
