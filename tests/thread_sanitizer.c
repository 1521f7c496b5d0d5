// Lets Criterion start under ThreadSanitizer on x86-64.
//
// Its sandbox, BoxFort, maps an arena at 0x2000'0000'0000 plus rand_r() times 16 MiB. The sanitizer owns
// nearly all of those addresses, and leaves the program those from 0x5500'0000'0000.
#include <stdlib.h>

#define FIRST_FREE_SLOT 0x350000
#define FREE_SLOTS 0x1000

__attribute__((visibility("default"))) int rand_r(unsigned int *seed)
{
    return FIRST_FREE_SLOT + (int)(++*seed % FREE_SLOTS);
}
