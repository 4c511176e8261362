/* Read by Install, for the number of the domain. */
#define IB 91
