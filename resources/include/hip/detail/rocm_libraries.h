// What rocPRIM, hipCUB and rocWMMA take from ROCm's own headers. Only source that includes one of them gets it.
#pragma once

// ROCm's runtime header brings these, and the libraries count on that.
#include <algorithm>
#include <cmath>
#include <ostream>
#include <utility>

// The libraries were written for an older clang and another standard library.
#pragma clang diagnostic ignored "-Winvalid-specialization"
#pragma clang diagnostic ignored "-Wmissing-template-arg-list-after-template-kw"
#pragma clang diagnostic ignored "-Wexplicit-specialization-storage-class"
#pragma clang diagnostic ignored "-Wdeprecated-declarations"

// Their iterators over textures must parse. A kernel that fetches through one is refused.
typedef struct __texture *hipTextureObject_t;
enum hipResourceType { hipResourceTypeLinear };
enum hipTextureReadMode { hipReadModeElementType };
struct hipChannelFormatDesc {};
struct hipTextureDesc { hipTextureReadMode readMode; };
struct hipResourceDesc {
    hipResourceType resType;
    struct { struct { void *devPtr; hipChannelFormatDesc desc; size_t sizeInBytes; } linear; } res;
};
template <class Texel> hipChannelFormatDesc hipCreateChannelDesc();
hipError_t hipCreateTextureObject(hipTextureObject_t *, const hipResourceDesc *, const hipTextureDesc *, const void *);
hipError_t hipDestroyTextureObject(hipTextureObject_t);
