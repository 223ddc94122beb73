// Implements NVRTC with the host's C++ compiler. A compiled image consists of a length, a shared library of that
// length, and the source.

#include <algorithm>
#include <cstring>
#include <fstream>
#include <sstream>
#include <vector>

#include <unistd.h>

#include "stand_in.hpp"

namespace {

using stand_in::require;

constexpr const char* prelude = R"(
#define __global__
#define __device__
#define __forceinline__ inline
#define __shared__ thread_local
#define __launch_bounds__(threads, blocks)
struct Dimensions { unsigned x; };
struct Place { Dimensions thread, block, grid; void (*barrier)(); };
static thread_local Place place;
#define threadIdx ::place.thread
#define blockIdx ::place.block
#define gridDim ::place.grid
static void __syncthreads() { const Place own = place; place.barrier(); place = own; }
static unsigned atomicAdd(unsigned* address, unsigned value) { return (*address += value) - value; }
static unsigned atomicOr(unsigned* address, unsigned bits) { const unsigned old = *address; *address |= bits; return old; }
static unsigned atomicCAS(unsigned* address, unsigned expected, unsigned value) { return __sync_val_compare_and_swap(address, expected, value); }
static int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
static double fma(double a, double b, double c) { return __builtin_fma(a, b, c); }
static float fma(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
static double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
static long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
#define UNARY(g) static double g(double x) { return __builtin_##g(x); } static float g(float x) { return __builtin_##g##f(x); }
#define BINARY(f) static double f(double x, double y) { return __builtin_##f(x, y); }
UNARY(sqrt) UNARY(fabs) UNARY(floor) UNARY(exp) UNARY(log) UNARY(sin) UNARY(cos) UNARY(tan) UNARY(atan) BINARY(atan2) BINARY(pow)

struct Entry { const char* parameters; void (*run)(void**, unsigned, unsigned, unsigned, void (*)()); void* (*shared)(); };
template <class T> struct Kind;
template <> struct Kind<unsigned> { static constexpr char letter = 'n'; };
template <> struct Kind<double> { static constexpr char letter = 'd'; };
template <class T> struct Kind<const T*> { static constexpr char letter = 'r'; };
template <class T> struct Kind<T*> { static constexpr char letter = 'w'; };
struct Call { template <class... T> Call(void (*kernel)(T...), T... values) { kernel(values...); } };
namespace {  // Otherwise the loader would share the static members among modules.
template <auto kernel> struct Launcher;
template <class... T, void (*kernel)(T...)> struct Launcher<kernel> {
    static constexpr char letters[] = {Kind<T>::letter..., 0};
    static void run(void** arguments, unsigned thread, unsigned block, unsigned blocks, void (*barrier)()) {
        place = {{thread}, {block}, {blocks}, barrier};
        Call{kernel, *static_cast<T*>(*arguments++)...};
    }
};
}
#define ENTRY(name, memory) extern "C" { Entry entry_##name{Launcher<name>::letters, Launcher<name>::run, []() -> void* { return memory; }}; }
)";

struct Program {
    std::string source;
    std::string image{};
    std::string log{};
    bool is_machine_code = false;
};

/// A nameless file that a child process can open too.
class Scratch {
  public:
    Scratch() = default;
    ~Scratch() { close(descriptor_); }
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;

    std::string path() const { return "/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(descriptor_); }
    std::string content() const {
        std::ostringstream bytes;
        bytes << std::ifstream(path(), std::ios::binary).rdbuf();
        return bytes.str();
    }

  private:
    int descriptor_ = stand_in::file_in_memory();
};

std::string with_entries(const std::string& source) {
    std::string text = prelude + source;
    const bool has_shared = source.find("#define IS_SHARED 1") != std::string::npos;
    if (has_shared)
        text += "extern \"C\" { thread_local real shared[" +
                std::to_string(stand_in::most_shared_bytes + stand_in::guard_bytes) + " / sizeof(real)]; }\n";
    for (std::size_t at = source.find("\nKERNEL("); at != std::string::npos; at = source.find("\nKERNEL(", at + 1)) {
        const std::size_t name = source.find(") ", at) + 2;
        text += "ENTRY(" + source.substr(name, source.find('(', name) - name) +
                (has_shared ? ", shared)\n" : ", nullptr)\n");
    }
    return text;
}

std::size_t compiler_version() {
    return stand_in::setting("CUDA_STAND_IN_NVRTC", 13000);
}

int give_size(const std::string& bytes, std::size_t* size) {
    *size = bytes.size() + 1;
    return 0;
}

int give(const std::string& bytes, char* destination) {
    std::memcpy(destination, bytes.c_str(), bytes.size() + 1);
    return 0;
}

}  // namespace

stand_in::Compiled stand_in::compile(const std::string& source) {
    const Scratch file;
    const Scratch library;
    const Scratch log;
    std::ofstream(file.path()) << with_entries(source);
    const std::string command = "'" STAND_IN_COMPILER "' -std=c++17 -O0 -w -shared -fPIC -pipe -x c++ " + file.path() +
                                " -o " + library.path() + " 2>" + log.path();
    const int status = std::system(command.c_str());  // NOLINT(bugprone-command-processor): all of it is our own text
    return {status == 0 ? library.content() : "", log.content()};
}

// NOLINTBEGIN(readability-identifier-naming): NVIDIA's names
extern "C" {

int nvrtcVersion(int* major, int* minor) {
    *major = static_cast<int>(compiler_version() / 1000);
    *minor = static_cast<int>(compiler_version() % 1000 / 10);
    return 0;
}
int nvrtcGetNumSupportedArchs(int* count) {
    *count = 2;
    return 0;
}
int nvrtcGetSupportedArchs(int* list) {
    list[0] = 80;
    list[1] = 90;
    return 0;
}
int nvrtcCreateProgram(Program** program, const char* source, const char* /*name*/, int headers,
                       const char* const* /*texts*/, const char* const* /*names*/) {
    require(headers == 0, "a source needs no header");
    *program = new Program{source};
    return 0;
}
int nvrtcDestroyProgram(Program** program) {
    delete *program;
    return 0;
}
int nvrtcCompileProgram(Program* program, int count, const char* const* options) {
    constexpr int compilation_failed = 6;
    const std::string target = count > 0 ? options[0] : "";
    require(target.starts_with("--gpu-architecture=") && (target.ends_with("_80") || target.ends_with("_90")),
            "the architecture is a known one");
    program->is_machine_code = target.find("=sm_") != std::string::npos;
    const bool has_cache = compiler_version() >= 12090;
    const bool skips_cache = std::count(options, options + count, std::string("--no-cache")) > 0;
    require(has_cache || !skips_cache, "each option is one that this version knows");
    const bool is_fusing = std::count(options, options + count, std::string("--fmad=false")) == 0;
    require(!is_fusing || program->source.find(" fma(") == std::string::npos, "exact code is compiled without fusing");
    const auto [library, log] =
        stand_in::compile(stand_in::is_to_fail("nvrtcCompileProgram") ? "#error on request" : program->source);
    program->log = log;
    if (!has_cache || skips_cache)
        program->log += "ptxas info : 0 bytes stack frame, 0 bytes spill stores\nptxas info : Used 32 registers\n";
    program->image = std::to_string(library.size()) + " " + library + program->source;
    return library.empty() ? compilation_failed : 0;
}
int nvrtcGetProgramLogSize(Program* program, std::size_t* size) {
    return give_size(program->log, size);
}
int nvrtcGetProgramLog(Program* program, char* log) {
    return give(program->log, log);
}
int nvrtcGetCUBINSize(Program* program, std::size_t* size) {
    require(program->is_machine_code, "only a real architecture has a cubin");
    return give_size(program->image, size);
}
int nvrtcGetCUBIN(Program* program, char* image) {
    return give(program->image, image);
}
int nvrtcGetPTXSize(Program* program, std::size_t* size) {
    return give_size(program->image, size);
}
int nvrtcGetPTX(Program* program, char* image) {
    return give(program->image, image);
}
}
// NOLINTEND(readability-identifier-naming)
