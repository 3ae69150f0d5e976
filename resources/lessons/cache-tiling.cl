// One pass over one tile of a large picture, in place. A
// pass needs the result of the pass before it, but only at
// the same pixel, so tiles do not depend on each other.

__kernel void filter(__global uint4 *picture, uint tile,
                     uint pass)
{
    size_t i = tile * get_global_size(0) + get_global_id(0);
    picture[i] = 3 * picture[i] + pass;
}
