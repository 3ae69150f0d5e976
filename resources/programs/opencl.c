// The library that an OpenCL loader opens. It knows no OpenCL: explorer/programs/opencl/ answers every call.
#include <string.h>
#include <unistd.h>

#include "transport.h"

// The slots of the dispatch table, in the order that cl_khr_icd fixes.
#define SLOTS(SENT, OWN) \
    SENT(GetPlatformIDs) SENT(GetPlatformInfo) SENT(GetDeviceIDs) SENT(GetDeviceInfo) SENT(CreateContext) \
    SENT(CreateContextFromType) SENT(RetainContext) SENT(ReleaseContext) SENT(GetContextInfo) \
    SENT(CreateCommandQueue) SENT(RetainCommandQueue) SENT(ReleaseCommandQueue) SENT(GetCommandQueueInfo) \
    SENT(SetCommandQueueProperty) SENT(CreateBuffer) SENT(CreateImage2D) SENT(CreateImage3D) \
    SENT(RetainMemObject) SENT(ReleaseMemObject) SENT(GetSupportedImageFormats) SENT(GetMemObjectInfo) \
    SENT(GetImageInfo) SENT(CreateSampler) SENT(RetainSampler) SENT(ReleaseSampler) SENT(GetSamplerInfo) \
    SENT(CreateProgramWithSource) SENT(CreateProgramWithBinary) SENT(RetainProgram) SENT(ReleaseProgram) \
    SENT(BuildProgram) SENT(UnloadCompiler) SENT(GetProgramInfo) SENT(GetProgramBuildInfo) \
    SENT(CreateKernel) SENT(CreateKernelsInProgram) SENT(RetainKernel) SENT(ReleaseKernel) \
    SENT(SetKernelArg) SENT(GetKernelInfo) SENT(GetKernelWorkGroupInfo) SENT(WaitForEvents) \
    SENT(GetEventInfo) SENT(RetainEvent) SENT(ReleaseEvent) SENT(GetEventProfilingInfo) SENT(Flush) \
    SENT(Finish) SENT(EnqueueReadBuffer) SENT(EnqueueWriteBuffer) SENT(EnqueueCopyBuffer) \
    SENT(EnqueueReadImage) SENT(EnqueueWriteImage) SENT(EnqueueCopyImage) SENT(EnqueueCopyImageToBuffer) \
    SENT(EnqueueCopyBufferToImage) SENT(EnqueueMapBuffer) SENT(EnqueueMapImage) SENT(EnqueueUnmapMemObject) \
    SENT(EnqueueNDRangeKernel) SENT(EnqueueTask) SENT(EnqueueNativeKernel) SENT(EnqueueMarker) \
    SENT(EnqueueWaitForEvents) SENT(EnqueueBarrier) OWN(GetExtensionFunctionAddress) \
    SENT(CreateFromGLBuffer) SENT(CreateFromGLTexture2D) SENT(CreateFromGLTexture3D) \
    SENT(CreateFromGLRenderbuffer) SENT(GetGLObjectInfo) SENT(GetGLTextureInfo) \
    SENT(EnqueueAcquireGLObjects) SENT(EnqueueReleaseGLObjects) SENT(GetGLContextInfoKHR) \
    SENT(GetDeviceIDsFromD3D10KHR) SENT(CreateFromD3D10BufferKHR) SENT(CreateFromD3D10Texture2DKHR) \
    SENT(CreateFromD3D10Texture3DKHR) SENT(EnqueueAcquireD3D10ObjectsKHR) \
    SENT(EnqueueReleaseD3D10ObjectsKHR) SENT(SetEventCallback) SENT(CreateSubBuffer) \
    SENT(SetMemObjectDestructorCallback) SENT(CreateUserEvent) SENT(SetUserEventStatus) \
    SENT(EnqueueReadBufferRect) SENT(EnqueueWriteBufferRect) SENT(EnqueueCopyBufferRect) \
    SENT(CreateSubDevicesEXT) SENT(RetainDeviceEXT) SENT(ReleaseDeviceEXT) SENT(CreateEventFromGLsyncKHR) \
    SENT(CreateSubDevices) SENT(RetainDevice) SENT(ReleaseDevice) SENT(CreateImage) \
    SENT(CreateProgramWithBuiltInKernels) SENT(CompileProgram) SENT(LinkProgram) \
    SENT(UnloadPlatformCompiler) SENT(GetKernelArgInfo) SENT(EnqueueFillBuffer) SENT(EnqueueFillImage) \
    SENT(EnqueueMigrateMemObjects) SENT(EnqueueMarkerWithWaitList) SENT(EnqueueBarrierWithWaitList) \
    OWN(GetExtensionFunctionAddressForPlatform) SENT(CreateFromGLTexture) SENT(GetDeviceIDsFromD3D11KHR) \
    SENT(CreateFromD3D11BufferKHR) SENT(CreateFromD3D11Texture2DKHR) SENT(CreateFromD3D11Texture3DKHR) \
    SENT(CreateFromDX9MediaSurfaceKHR) SENT(EnqueueAcquireD3D11ObjectsKHR) \
    SENT(EnqueueReleaseD3D11ObjectsKHR) SENT(GetDeviceIDsFromDX9MediaAdapterKHR) \
    SENT(EnqueueAcquireDX9MediaSurfacesKHR) SENT(EnqueueReleaseDX9MediaSurfacesKHR) \
    SENT(CreateFromEGLImageKHR) SENT(EnqueueAcquireEGLObjectsKHR) SENT(EnqueueReleaseEGLObjectsKHR) \
    SENT(CreateEventFromEGLSyncKHR) SENT(CreateCommandQueueWithProperties) SENT(CreatePipe) \
    SENT(GetPipeInfo) SENT(SVMAlloc) SENT(SVMFree) SENT(EnqueueSVMFree) SENT(EnqueueSVMMemcpy) \
    SENT(EnqueueSVMMemFill) SENT(EnqueueSVMMap) SENT(EnqueueSVMUnmap) SENT(CreateSamplerWithProperties) \
    SENT(SetKernelArgSVMPointer) SENT(SetKernelExecInfo) SENT(GetKernelSubGroupInfoKHR) SENT(CloneKernel) \
    SENT(CreateProgramWithIL) SENT(EnqueueSVMMigrateMem) SENT(GetDeviceAndHostTimer) SENT(GetHostTimer) \
    SENT(GetKernelSubGroupInfo) SENT(SetDefaultDeviceCommandQueue) SENT(SetProgramReleaseCallback) \
    SENT(SetProgramSpecializationConstant) SENT(CreateBufferWithProperties) SENT(CreateImageWithProperties) \
    SENT(SetContextDestructorCallback)

typedef uint64_t word;

#define ONE(name) +1
static void *const table[SLOTS(ONE, ONE)];

// The first two are the platform and the device. Every handle points at the table's address.
static const struct {
    void *const *platform, *const *device;
    char *(*working_folder)(char *, size_t);
} roots = {table, table, getcwd};

// Every argument in OpenCL is an integer or a pointer, and no call has more than 14. The caller clears the
// stack, so it is harmless to take more than it gave.
#define SEND(name) \
    static word name(word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, \
                     word k, word l, word m, word n) { \
        const word words[] = {(word)&roots, a, b, c, d, e, f, g, h, i, j, k, l, m, n}; \
        return explorer_call("opencl", "cl" #name, sizeof words / sizeof *words, words); \
    }
#define SKIP(name)
SLOTS(SEND, SKIP)

static void *GetExtensionFunctionAddress(const char *name) {
    if (name && !strcmp(name, "clIcdGetPlatformIDsKHR")) return GetPlatformIDs;
    if (name && !strcmp(name, "clGetPlatformInfo")) return GetPlatformInfo;
    return NULL;
}

static void *GetExtensionFunctionAddressForPlatform(void *platform, const char *name) {
    return GetExtensionFunctionAddress(name);
}

#define ADDRESS(name) name,
static void *const table[] = {SLOTS(ADDRESS, ADDRESS)};

void *clGetExtensionFunctionAddress(const char *name) { return GetExtensionFunctionAddress(name); }
