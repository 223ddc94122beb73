// Implements Driver with OpenCL 1.2. The OpenCL loader is loaded at run time.

#include <algorithm>
#include <array>
#include <mutex>
#include <stdexcept>
#include <tuple>

#include <CL/cl.h>
#include <fmt/ranges.h>

#include "core/support/system.hpp"
#include "core/support/text.hpp"
#include "runtime/gpu/backends.hpp"

namespace hemera::gpu {

namespace {

/// The query for a device's UUID, from the extension cl_khr_device_uuid.
constexpr cl_device_info device_uuid = 0x106A;
/// Drivers keep a little of a block's shared memory for themselves.
constexpr std::size_t reserved_shared_bytes = 256;

// NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are parts of a declaration
#define FUNCTION(member, symbol) decltype(&symbol) member = library->function<decltype(symbol)>(#symbol)
struct OpenCl {
    std::shared_ptr<Library> library;
    FUNCTION(platforms, clGetPlatformIDs);
    FUNCTION(platform_info, clGetPlatformInfo);
    FUNCTION(devices, clGetDeviceIDs);
    FUNCTION(device_info, clGetDeviceInfo);
    FUNCTION(create_context, clCreateContext);
    FUNCTION(release_context, clReleaseContext);
    FUNCTION(create_queue, clCreateCommandQueue);
    FUNCTION(release_queue, clReleaseCommandQueue);
    FUNCTION(create_buffer, clCreateBuffer);
    FUNCTION(release_buffer, clReleaseMemObject);
    FUNCTION(create_program, clCreateProgramWithSource);
    FUNCTION(build, clBuildProgram);
    FUNCTION(build_info, clGetProgramBuildInfo);
    FUNCTION(release_program, clReleaseProgram);
    FUNCTION(create_kernel, clCreateKernel);
    FUNCTION(release_kernel, clReleaseKernel);
    FUNCTION(set_argument, clSetKernelArg);
    FUNCTION(launch, clEnqueueNDRangeKernel);
    FUNCTION(write, clEnqueueWriteBuffer);
    FUNCTION(read, clEnqueueReadBuffer);
    FUNCTION(fill, clEnqueueFillBuffer);
    FUNCTION(map, clEnqueueMapBuffer);
    FUNCTION(unmap, clEnqueueUnmapMemObject);
    FUNCTION(migrate, clEnqueueMigrateMemObjects);
    FUNCTION(mark, clEnqueueMarkerWithWaitList);
    FUNCTION(set_callback, clSetEventCallback);
    FUNCTION(release_event, clReleaseEvent);
    FUNCTION(flush, clFlush);
    FUNCTION(finish, clFinish);
};
#undef FUNCTION

void check_cl(cl_int status, std::string_view call) {
    if (status != CL_SUCCESS) throw std::runtime_error(fmt::format("OpenCL: {} failed with status {}", call, status));
}

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cl_int (*)(Handle)>;

/// Calls one of the OpenCL functions that create an object and return their status through their last parameter.
template <class Handle, class Create, class... Arguments>
Owned<Handle> create(std::string_view call, cl_int (*release)(Handle), Create function, Arguments... arguments) {
    cl_int status = CL_SUCCESS;
    Owned<Handle> owned(function(arguments..., &status), release);
    check_cl(status, call);
    return owned;
}

template <class Query, class... Arguments>
std::string text_of(Query query, Arguments... arguments) {
    std::size_t size = 0;
    check_cl(query(arguments..., 0, nullptr, &size), "asking for a text");
    std::vector<char> text(size + 1);
    check_cl(query(arguments..., size, text.data(), nullptr), "asking for a text");
    return std::string(trimmed(text.data()));
}

cl_mem buffer_of(const Memory& memory) {
    return std::bit_cast<cl_mem>(memory.handle);
}

struct OpenClModule : Module {
    explicit OpenClModule(Owned<cl_program> built) : program(std::move(built)) {}

    Owned<cl_program> program;
    std::vector<Owned<cl_kernel>> kernels;
    /// A kernel object holds its arguments until it is enqueued, so only one thread may launch at a time.
    mutable std::mutex launching;
};

class OpenClStream : public Stream {
  public:
    OpenClStream(const OpenCl& cl, cl_context context, cl_device_id device)
        : cl_(cl), queue_(create("clCreateCommandQueue", cl.release_queue, cl.create_queue, context, device, 0)) {}
    ~OpenClStream() override { cl_.finish(queue()); }

    cl_command_queue queue() const { return queue_.get(); }

    void upload(const Memory& to, const void* from, std::size_t bytes) override {
        check_cl(cl_.write(queue(), buffer_of(to), CL_FALSE, 0, bytes, from, 0, nullptr, nullptr),
                 "clEnqueueWriteBuffer");
    }
    void download(void* to, const Memory& from, std::size_t bytes) override {
        check_cl(cl_.read(queue(), buffer_of(from), CL_FALSE, 0, bytes, to, 0, nullptr, nullptr),
                 "clEnqueueReadBuffer");
    }
    void clear_first_word(const Memory& memory) override {
        const cl_uint zero = 0;
        check_cl(cl_.fill(queue(), buffer_of(memory), &zero, sizeof zero, 0, sizeof zero, 0, nullptr, nullptr),
                 "clEnqueueFillBuffer");
    }
    void launch(const Launch& launch, const std::vector<Argument>& arguments) override {
        const auto& module = static_cast<const OpenClModule&>(launch.module);
        const std::scoped_lock lock(module.launching);
        cl_kernel kernel = module.kernels[launch.kernel].get();
        cl_uint index = 0;
        for (const Argument& argument : arguments)
            check_cl(cl_.set_argument(kernel, index++, argument.size, &argument.bits), "clSetKernelArg");
        if (launch.shared_bytes > 0)
            check_cl(cl_.set_argument(kernel, index, launch.shared_bytes, nullptr), "clSetKernelArg");
        const std::size_t threads = launch.blocks * launch.threads_per_block;
        check_cl(cl_.launch(queue(), kernel, 1, nullptr, &threads, &launch.threads_per_block, 0, nullptr, nullptr),
                 "clEnqueueNDRangeKernel");
    }
    void notify(std::function<void(const std::string&)> done) override {
        using Done = decltype(done);
        const auto callback = [](cl_event /*event*/, cl_int status, void* data) {
            const std::unique_ptr<Done> function(static_cast<Done*>(data));
            (*function)(status >= 0 ? "" : fmt::format("OpenCL: the device failed at its work (status {})", status));
        };
        cl_event event = nullptr;
        check_cl(cl_.mark(queue(), 0, nullptr, &event), "clEnqueueMarkerWithWaitList");
        // The driver keeps the event until its callback has run.
        const Owned<cl_event> owner(event, cl_.release_event);
        check_cl(cl_.flush(queue()), "clFlush");
        auto data = std::make_unique<Done>(std::move(done));
        check_cl(cl_.set_callback(event, CL_COMPLETE, callback, data.get()), "clSetEventCallback");
        std::ignore = data.release();
    }
    void wait() override { check_cl(cl_.finish(queue()), "clFinish"); }

  private:
    const OpenCl& cl_;
    Owned<cl_command_queue> queue_;
};

class OpenClDriver : public Driver {
  public:
    OpenClDriver(OpenCl api, cl_device_id device, bool is_cpu, Properties properties)
        : cl_(std::move(api)),
          device_(device),
          is_cpu_(is_cpu),
          properties_(std::move(properties)),
          context_(create("clCreateContext", cl_.release_context, cl_.create_context, nullptr, 1, &device, nullptr,
                          nullptr)),
          service_(cl_, context_.get(), device) {}

    const Properties& properties() const override { return properties_; }

    std::optional<Memory> allocate(Place place, std::size_t bytes) override {
        cl_int status = CL_SUCCESS;
        const cl_mem_flags flags = place == Place::pinned ? CL_MEM_ALLOC_HOST_PTR : CL_MEM_READ_WRITE;
        Owned<cl_mem> buffer(cl_.create_buffer(context_.get(), flags, bytes, nullptr, &status), cl_.release_buffer);
        cl_mem handle = buffer.get();
        void* host = nullptr;
        if (status == CL_SUCCESS && place == Place::pinned) {
            host = cl_.map(service_.queue(), handle, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, nullptr, nullptr,
                           &status);
        } else if (status == CL_SUCCESS) {
            // A driver may put the allocation off until the first use, where its failure could not be mended.
            status =
                cl_.migrate(service_.queue(), 1, &handle, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0, nullptr, nullptr);
            if (status == CL_SUCCESS) status = cl_.finish(service_.queue());
        }
        for (const cl_int shortage :
             {CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_RESOURCES, CL_OUT_OF_HOST_MEMORY, CL_INVALID_BUFFER_SIZE}) {
            if (status == shortage) return std::nullopt;
        }
        check_cl(status, "making a buffer");
        return Memory{std::bit_cast<std::uint64_t>(buffer.release()), host};
    }
    void free(Place place, const Memory& memory) noexcept override {
        if (place == Place::pinned) {
            cl_.unmap(service_.queue(), buffer_of(memory), memory.host, 0, nullptr, nullptr);
            cl_.finish(service_.queue());
        }
        cl_.release_buffer(buffer_of(memory));
    }

    /// Hemera's cache is not used here, because OpenCL drivers have caches of their own.
    std::unique_ptr<Module> compile(const std::string& source, const std::vector<std::string>& kernels,
                                    const CompileOptions& options) override {
        std::string flags = is_cpu_ ? "-w -DON_CPU" : "-w";
        if (options.is_exact && can_round_floats_correctly()) flags += " -cl-fp32-correctly-rounded-divide-sqrt";
        const char* text = source.c_str();
        auto module = std::make_unique<OpenClModule>(create("clCreateProgramWithSource", cl_.release_program,
                                                            cl_.create_program, context_.get(), 1, &text, nullptr));
        cl_program program = module->program.get();
        if (const cl_int status = cl_.build(program, 1, &device_, flags.c_str(), nullptr, nullptr);
            status != CL_SUCCESS) {
            throw std::runtime_error(
                fmt::format("the OpenCL compiler of {} failed on a kernel, with status {}:\n{}", properties_.name,
                            status, text_of(cl_.build_info, program, device_, CL_PROGRAM_BUILD_LOG).substr(0, 2000)));
        }
        for (const std::string& name : kernels)
            module->kernels.push_back(
                create("clCreateKernel", cl_.release_kernel, cl_.create_kernel, program, name.c_str()));
        return module;
    }

    std::unique_ptr<Stream> make_stream() override {
        return std::make_unique<OpenClStream>(cl_, context_.get(), device_);
    }

  private:
    bool can_round_floats_correctly() const {
        cl_device_fp_config abilities = 0;
        check_cl(cl_.device_info(device_, CL_DEVICE_SINGLE_FP_CONFIG, sizeof abilities, &abilities, nullptr),
                 "clGetDeviceInfo");
        return (abilities & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
    }

    OpenCl cl_;
    cl_device_id device_;
    bool is_cpu_;
    Properties properties_;
    Owned<cl_context> context_;
    /// The stream on which buffers are mapped and placed on the device.
    OpenClStream service_;
};

/// Describes one device, and notes what stands in the way of using it.
Finding examine(const OpenCl& cl, cl_device_id device, std::size_t ordinal) {
    const auto ask = [&]<class Value>(cl_device_info which, Value value) {
        check_cl(cl.device_info(device, which, sizeof value, &value, nullptr), "clGetDeviceInfo");
        return value;
    };
    Finding finding{"opencl", text_of(cl.device_info, device, CL_DEVICE_NAME)};
    const std::string extensions = text_of(cl.device_info, device, CL_DEVICE_EXTENSIONS);
    const std::string version = text_of(cl.device_info, device, CL_DEVICE_VERSION);
    const bool is_cpu = (ask(CL_DEVICE_TYPE, cl_device_type{}) & CL_DEVICE_TYPE_CPU) != 0;
    if (is_cpu || ask(CL_DEVICE_HOST_UNIFIED_MEMORY, cl_bool{}) != 0)
        finding.kind = is_cpu ? Finding::Kind::cpu : Finding::Kind::integrated;
    finding.memory_bytes = ask(CL_DEVICE_GLOBAL_MEM_SIZE, cl_ulong{});
    finding.identity = extensions.find("cl_khr_device_uuid") == std::string::npos
                           ? fmt::format("{} {}", ordinal, finding.name)
                           : fmt::format("{:02x}", fmt::join(ask(device_uuid, std::array<unsigned char, 16>{}), ""));
    if (version.starts_with("OpenCL 1.0") || version.starts_with("OpenCL 1.1")) {
        finding.obstacle = fmt::format("it has {}, and 1.2 is needed. Update its driver", version);
    } else if (extensions.find("cl_khr_fp64") == std::string::npos) {
        finding.obstacle = "it has no double precision, which phase space and sums need";
    } else if (ask(CL_DEVICE_AVAILABLE, cl_bool{}) == 0 || ask(CL_DEVICE_COMPILER_AVAILABLE, cl_bool{}) == 0) {
        finding.obstacle = "its driver says that it, or its compiler, is not available";
    } else {
        const std::size_t threads = std::bit_floor(ask(CL_DEVICE_MAX_WORK_GROUP_SIZE, std::size_t{}));
        const jit::BlockLimits limits{
            .lanes = std::min<std::size_t>(32, threads),
            .threads = threads,
            .shared_bytes = ask(CL_DEVICE_LOCAL_MEM_SIZE, cl_ulong{}) - reserved_shared_bytes};
        const Properties properties{.dialect = jit::opencl_dialect,
                                    .name = finding.name,
                                    .compute_units = ask(CL_DEVICE_MAX_COMPUTE_UNITS, cl_uint{}),
                                    .memory_bytes = finding.memory_bytes,
                                    .block_limits = limits,
                                    .argument_bytes = ask(CL_DEVICE_MAX_PARAMETER_SIZE, std::size_t{})};
        finding.open = [=] { return std::make_unique<OpenClDriver>(cl, device, is_cpu, properties); };
    }
    return finding;
}

void add_devices(const OpenCl& cl, cl_platform_id platform, std::vector<Finding>& findings) {
    std::string name;
    try {
        name = text_of(cl.platform_info, platform, CL_PLATFORM_NAME);
        cl_uint count = 0;
        if (cl.devices(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS)
            throw std::runtime_error("this platform has no device");
        std::vector<cl_device_id> devices(count);
        check_cl(cl.devices(platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr), "clGetDeviceIDs");
        for (cl_device_id device : devices) findings.push_back(examine(cl, device, findings.size()));
    } catch (const std::exception& error) {
        findings.push_back({"opencl", name, error.what()});
    }
}

}  // namespace

std::vector<Finding> find_opencl_devices() {
    try {
        const OpenCl cl{Library::open_permanently("libOpenCL.so.1")};
        cl_uint count = 0;
        if (cl.platforms(0, nullptr, &count) != CL_SUCCESS || count == 0)
            throw std::runtime_error("no platform is installed");
        std::vector<cl_platform_id> platforms(count);
        check_cl(cl.platforms(count, platforms.data(), nullptr), "clGetPlatformIDs");
        std::vector<Finding> findings;
        for (cl_platform_id platform : platforms) add_devices(cl, platform, findings);
        return findings;
    } catch (const std::exception& error) {
        return {
            {"opencl", "", fmt::format("{}. Install an OpenCL loader and the device's driver, or PoCL", error.what())}};
    }
}

}  // namespace hemera::gpu
