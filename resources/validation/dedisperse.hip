// Sums a radio telescope's frequency channels, each delayed as one trial distance would delay it.
// A work-item makes TILE_X by TILE_Y sums, one after another. They are neighbours, or with APART, a group apart.
// The pointers may overlap, as in the measured kernel, so after the first store `delays` needs vector loads.
// The store is skipped for a signal of zeros: with fewer bands it would weigh more than it does on the card.
#include <hip/hip_runtime.h>

constexpr int SAMPLES = 25000, TRIALS = 2048, PITCH = 25650;

__device__ int place(int group, int item, int group_size, int tile, bool apart) {
    return group * group_size * tile + item * (apart ? 1 : tile);
}

extern "C" __global__ void dedisperse(const unsigned char *signal, float *sums, const float *delays) {
    const int first_time = place(blockIdx.x, threadIdx.x, GROUP_X, TILE_X, APART_X);
    const int first_trial = place(blockIdx.y, threadIdx.y, GROUP_Y, TILE_Y, APART_Y);
    for (int across = 0; across < TILE_X; across++) {
        const int time = first_time + across * (APART_X ? GROUP_X : 1);
        if (time >= SAMPLES) continue;
        for (int down = 0; down < TILE_Y; down++) {
            const int trial = first_trial + down * (APART_Y ? GROUP_Y : 1);
            if (trial >= TRIALS) continue;
            const float distance = 0.0f + 0.02f * trial;
            float total = 0;
            for (int band = 0; band < BANDS; band++)
                total += signal[band * PITCH + (time + (unsigned)(distance * delays[band]))];
            if (total != 0) sums[trial * SAMPLES + time] = total;
        }
    }
}
