// Each group slides its 16 x 16 window over a small image, so every load hits the first cache. Four loads
// are under way at once, since the card's compiler may have hidden their latency with waves of 64.
__kernel void slide(__global float *out, __read_only image2d_t picture, int rows, int zero)
{
    const int2 own = (int2)(get_local_id(0), get_local_id(1));
    float4 sum = 0; // only its CHANNELS are used
#pragma unroll 1
    for (int down = 0; down < rows; down++) {
#pragma unroll 4
        for (int across = 0; across < 16; across++)
            sum.CHANNELS += read_imagef(picture, (own + (int2)(across, down)) | zero).CHANNELS;
    }
    if (zero)
        *out = sum.x + sum.y + sum.z + sum.w;
}
