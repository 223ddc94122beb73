// Implements Driver with NVIDIA's driver API and NVRTC. Both libraries are loaded at run time.

#include <array>
#include <stdexcept>
#include <tuple>

#include <fmt/ranges.h>

#include "runtime/gpu/backends.hpp"
#include "runtime/gpu/nvrtc.hpp"

namespace hemera::gpu {

namespace {

using cuda::Address;
using cuda::Callback;
using cuda::Handle;

struct Api {
    std::shared_ptr<Library> library;
    HEMERA_CUDA_FUNCTIONS(HEMERA_LOAD_FUNCTION)

    void check(int status, std::string_view call) const {
        if (status == 0) return;
        const char* text = nullptr;
        error_string(status, &text);
        throw std::runtime_error(fmt::format("CUDA: {} failed: {} (error {})", call, text ? text : "unknown", status));
    }
    int attribute(cuda::Attribute which, int device) const {
        int value = 0;
        check(device_attribute(&value, which, device), "cuDeviceGetAttribute");
        return value;
    }
};

/// A device's primary context, which other users of CUDA in this process share.
class Context {
  public:
    Context(Api api, int device) : api_(std::move(api)), device_(device) {
        const int status = api_.retain_context(&handle_, device);
        if (status == cuda::device_unavailable || status == cuda::out_of_memory) {
            throw std::runtime_error(fmt::format(
                "it is busy: {} (error {}). See what nvidia-smi says",
                status == cuda::out_of_memory ? "its memory is full" : "it takes no further process", status));
        }
        api_.check(status, "cuDevicePrimaryCtxRetain");
    }
    ~Context() { api_.release_context(device_); }
    Context(const Context&) = delete;
    Context& operator=(const Context&) = delete;

    /// Any thread may serve any device, so each call first makes the context current. A failure shows in that call.
    const Api* operator->() const {
        api_.set_context(handle_);
        return &api_;
    }
    void check(int status, std::string_view call) const { api_.check(status, call); }

  private:
    Api api_;
    int device_;
    Handle handle_ = nullptr;
};

class CudaModule : public Module {
  public:
    CudaModule(const Context& cuda, const std::string& image) : cuda_(cuda) {
        cuda.check(cuda->load_module(&handle, image.data()), "cuModuleLoadData");
    }
    ~CudaModule() override { cuda_->unload_module(handle); }

    Handle handle = nullptr;
    std::vector<Handle> functions;

  private:
    const Context& cuda_;
};

class CudaStream : public Stream {
  public:
    explicit CudaStream(const Context& cuda) : cuda_(cuda) {
        cuda.check(cuda->create_stream(&handle_, cuda::non_blocking_stream), "cuStreamCreate");
    }
    ~CudaStream() override {
        cuda_->synchronize(handle_);
        cuda_->destroy_stream(handle_);
    }

    void upload(const Memory& to, const void* from, std::size_t bytes) override {
        cuda_.check(cuda_->upload(to.handle, from, bytes, handle_), "cuMemcpyHtoDAsync");
    }
    void download(void* to, const Memory& from, std::size_t bytes) override {
        cuda_.check(cuda_->download(to, from.handle, bytes, handle_), "cuMemcpyDtoHAsync");
    }
    void clear_first_word(const Memory& memory) override {
        cuda_.check(cuda_->set_words(memory.handle, 0, 1, handle_), "cuMemsetD32Async");
    }
    void launch(const Launch& launch, const std::vector<Argument>& arguments) override {
        std::vector<void*> pointers;
        pointers.reserve(arguments.size());
        for (const Argument& argument : arguments) pointers.push_back(const_cast<std::uint64_t*>(&argument.bits));
        cuda_.check(
            cuda_->launch(static_cast<const CudaModule&>(launch.module).functions[launch.kernel], launch.blocks, 1, 1,
                          launch.threads_per_block, 1, 1, launch.shared_bytes, handle_, pointers.data(), nullptr),
            "cuLaunchKernel");
    }
    /// This uses cuStreamAddCallback, because the function of cuLaunchHostFunc is never called after a failure.
    void notify(std::function<void(const std::string&)> done) override {
        using Done = decltype(done);
        const Callback callback = [](Handle /*stream*/, int status, void* data) {
            const std::unique_ptr<Done> function(static_cast<Done*>(data));
            (*function)(status == 0 ? "" : fmt::format("CUDA: the device failed at its work (error {})", status));
        };
        auto data = std::make_unique<Done>(std::move(done));
        cuda_.check(cuda_->add_callback(handle_, callback, data.get(), 0), "cuStreamAddCallback");
        std::ignore = data.release();
    }
    void wait() override { cuda_.check(cuda_->synchronize(handle_), "cuStreamSynchronize"); }

  private:
    const Context& cuda_;
    Handle handle_ = nullptr;
};

class CudaDriver : public Driver {
  public:
    CudaDriver(const Api& api, Nvrtc compiler, int device, int architecture, Properties properties)
        : cuda_(api, device),
          compiler_(std::move(compiler)),
          architecture_(architecture),
          properties_(std::move(properties)) {}

    const Properties& properties() const override { return properties_; }

    std::optional<Memory> allocate(Place place, std::size_t bytes) override {
        Address address = 0;
        void* host = nullptr;
        const int status =
            place == Place::device ? cuda_->allocate(&address, bytes) : cuda_->allocate_pinned(&host, bytes);
        if (status == cuda::out_of_memory) return std::nullopt;
        cuda_.check(status, place == Place::device ? "cuMemAlloc" : "cuMemAllocHost");
        return Memory{address, host};
    }
    void free(Place place, const Memory& memory) noexcept override {
        place == Place::device ? cuda_->free(memory.handle) : cuda_->free_pinned(memory.host);
    }

    std::unique_ptr<Module> compile(const std::string& source, const std::vector<std::string>& kernels,
                                    const CompileOptions& options) override {
        auto module =
            std::make_unique<CudaModule>(cuda_, compiler_.compile(source, architecture_, options.is_exact).image);
        for (const std::string& name : kernels) {
            Handle& function = module->functions.emplace_back();
            cuda_.check(cuda_->get_function(&function, module->handle, name.c_str()), "cuModuleGetFunction");
            if (!options.sizes_shared_memory) continue;
            cuda_.check(cuda_->set_function_attribute(function, cuda::most_dynamic_shared_bytes,
                                                      static_cast<int>(properties_.block_limits.shared_bytes)),
                        "cuFuncSetAttribute");
        }
        return module;
    }

    std::unique_ptr<Stream> make_stream() override { return std::make_unique<CudaStream>(cuda_); }

  private:
    Context cuda_;
    Nvrtc compiler_;
    int architecture_;
    Properties properties_;
};

/// Describes one device, and notes what stands in the way of using it.
Finding examine(const Api& api, int ordinal) {
    int device = 0;
    int driver_version = 0;
    std::array<char, 256> name{};
    std::array<unsigned char, 16> uuid{};
    Finding finding{"cuda", ""};
    try {
        api.check(api.get_device(&device, ordinal), "cuDeviceGet");
        api.check(api.device_name(name.data(), name.size() - 1, device), "cuDeviceGetName");
        finding.name = name.data();
        api.check(api.device_uuid(uuid.data(), device), "cuDeviceGetUuid");
        finding.identity = fmt::format("{:02x}", fmt::join(uuid, ""));
        api.check(api.device_memory(&finding.memory_bytes, device), "cuDeviceTotalMem");
        api.check(api.driver_version(&driver_version), "cuDriverGetVersion");
        const auto size = [&](cuda::Attribute which) { return static_cast<std::size_t>(api.attribute(which, device)); };
        const Properties properties{.dialect = jit::cuda_dialect,
                                    .name = finding.name,
                                    .compute_units = size(cuda::multiprocessors),
                                    .memory_bytes = finding.memory_bytes,
                                    .block_limits = {.lanes = size(cuda::warp_size),
                                                     .threads = size(cuda::most_threads_per_block),
                                                     .shared_bytes = size(cuda::most_shared_bytes_on_request)},
                                    .argument_bytes = 4096};
        const int architecture =
            10 * api.attribute(cuda::capability_major, device) + api.attribute(cuda::capability_minor, device);
        const Nvrtc compiler(driver_version / 1000);
        if (architecture < compiler.architectures().at(0)) {
            throw std::runtime_error(
                fmt::format("NVRTC {} no longer knows sm_{}. Name an older libnvrtc.so in HEMERA_NVRTC",
                            compiler.version(), architecture));
        }
        finding.open = [=] { return std::make_unique<CudaDriver>(api, compiler, device, architecture, properties); };
    } catch (const std::exception& error) {
        finding.obstacle = error.what();
    }
    return finding;
}

}  // namespace

std::vector<Finding> find_cuda_devices() {
    const std::string chosen = environment("HEMERA_CUDA_DRIVER");
    std::string remedy = ". Install NVIDIA's driver";
    try {
        const Api api{Library::open_permanently(chosen.empty() ? "libcuda.so.1" : chosen)};
        remedy = ". See what nvidia-smi says, and CUDA_VISIBLE_DEVICES";
        api.check(api.init(0), "cuInit");
        int count = 0;
        api.check(api.device_count(&count), "cuDeviceGetCount");
        if (count == 0) throw std::runtime_error("the driver has no device");
        std::vector<Finding> findings;
        while (std::ssize(findings) < count) findings.push_back(examine(api, static_cast<int>(findings.size())));
        return findings;
    } catch (const std::exception& error) {
        return {{"cuda", "", error.what() + remedy}};
    }
}

}  // namespace hemera::gpu
