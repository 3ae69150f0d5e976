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
