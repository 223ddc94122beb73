#include "runtime/gpu/nvrtc.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "core/support/bytes.hpp"
#include "core/support/contracts.hpp"
#include "core/support/text.hpp"
#include "runtime/device/cache.hpp"

namespace hemera::gpu {

namespace {

/// Returns the paths at which NVRTC may be found, in the order in which they are tried.
std::vector<std::string> candidates() {
    if (const std::string chosen = environment("HEMERA_NVRTC"); !chosen.empty()) return {chosen};
    std::vector<std::string> folders{""};
    for (const std::string& toolkit :
         {environment("CUDA_HOME"), environment("CUDA_PATH"), std::string("/usr/local/cuda")}) {
        if (!toolkit.empty()) folders.insert(folders.end(), {toolkit + "/lib64/", toolkit + "/lib/"});
    }
    std::vector<std::string> paths;
    for (const std::string& folder : folders) {
        for (const char* name : {"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2", "libnvrtc.so"})
            paths.push_back(folder + name);
    }
    return paths;
}

void check(int status, std::string_view call) {
    if (status != 0) throw std::runtime_error(fmt::format("NVRTC: {} failed with status {}", call, status));
}

}  // namespace

int CompiledCuda::reported(std::string_view words) const {
    const std::vector<std::string_view> before = split(std::string_view(log).substr(0, log.find(words)));
    const std::optional<int> number =
        log.find(words) == std::string::npos || before.empty() ? std::nullopt : to_integer(before.back());
    if (!number) throw std::runtime_error(fmt::format("NVRTC's log does not give the {}", words));
    return *number;
}

Nvrtc::Nvrtc(int newest_major) {
    std::string obstacle = "NVRTC was not found. Install the CUDA toolkit, or name its libnvrtc.so in HEMERA_NVRTC";
    for (const std::string& path : candidates()) {
        const std::shared_ptr<Library> found = Library::open(path);
        if (!found) continue;
        api_.emplace(Api{Library::open_permanently(path)});
        check(api_->version(&major_, &minor_), "nvrtcVersion");
        if (major_ > newest_major) {
            obstacle = fmt::format(
                "NVRTC {} is too new for a driver of CUDA {}. Update the driver, or name an older "
                "libnvrtc.so in HEMERA_NVRTC",
                version(), newest_major);
            continue;
        }
        int count = 0;
        check(api_->architecture_count(&count), "nvrtcGetNumSupportedArchs");
        architectures_.resize(static_cast<std::size_t>(count));
        check(api_->architectures(architectures_.data()), "nvrtcGetSupportedArchs");
        path_ = path;
        // NVRTC asks the loader for this library by its name alone. One that is already loaded is found in any folder.
        const auto file = std::filesystem::canonical(file_with_code_at(reinterpret_cast<const void*>(api_->version)));
        builtins_ = Library::open(file.parent_path() / ("libnvrtc-builtins.so." + version()));
        return;
    }
    throw std::runtime_error(obstacle);
}

std::string Nvrtc::version() const {
    return fmt::format("{}.{}", major_, minor_);
}

CompiledCuda Nvrtc::compile(const std::string& source, int architecture, bool is_exact) const {
    HEMERA_EXPECT(!architectures_.empty() && architecture >= architectures_.front());
    // An architecture that NVRTC does not know gets PTX for the newest older one, which the driver translates.
    const int known = *std::prev(std::ranges::upper_bound(architectures_, architecture));
    const bool to_machine_code = known == architecture;
    const std::string target = fmt::format("--gpu-architecture={}_{}", to_machine_code ? "sm" : "compute", known);
    std::vector<const char*> options{target.c_str(), "--ptxas-options=-v", "-w"};
    if (is_exact) options.push_back("--fmad=false");
    // From 12.9 on NVRTC has a cache of its own, whose results come without the assembler's report.
    if (std::pair(major_, minor_) >= std::pair(12, 9)) options.push_back("--no-cache");
    const CacheEntry entry(fmt::format("{} {} {}\n{}", path_, version(), options, source), ".cuda");
    auto [image, log] = unpack<std::pair<std::string, std::string>>(entry.read_or([&] {
        cuda::Handle program = nullptr;
        check(api_->create(&program, source.c_str(), "kernel.cu", 0, nullptr, nullptr), "nvrtcCreateProgram");
        const std::unique_ptr<cuda::Handle, int (*)(cuda::Handle*)> owner(&program, api_->destroy);
        const auto fetch = [&](auto size_of, auto copy) {
            std::size_t size = 0;
            check(size_of(program, &size), "asking for a result's size");
            std::string bytes(size, '\0');
            check(copy(program, bytes.data()), "copying a result");
            return bytes;
        };
        // NVRTC needs a deep stack. It raises the limit itself, but that helps only the main thread.
        constexpr std::size_t stack_bytes = 128 << 20;
        int status = 0;
        run_with_stack(stack_bytes,
                       [&] { status = api_->compile(program, static_cast<int>(options.size()), options.data()); });
        const std::string report = fetch(api_->log_size, api_->log);
        if (status != 0) {
            throw std::runtime_error(
                fmt::format("NVRTC {} failed on a kernel:\n{}", version(), report.substr(0, 2000).c_str()));
        }
        return pack(to_machine_code ? fetch(api_->cubin_size, api_->cubin) : fetch(api_->ptx_size, api_->ptx), report);
    }));
    return {std::move(image), std::move(log)};
}

}  // namespace hemera::gpu
