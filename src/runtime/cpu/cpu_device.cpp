// Chooses how the CPU runs kernels. For AVX2 and AVX-512, Hemera writes the machine code itself. For narrower vectors
// it uses a C compiler, as compiled_device.cpp describes.
#include <algorithm>
#include <atomic>
#include <mutex>
#include <optional>
#include <set>
#include <tuple>
#include <utility>

#include <fmt/ranges.h>

#include "core/support/error.hpp"
#include "jit/ir/expansion.hpp"
#include "jit/printers/cpu_dialect.hpp"
#include "jit/x86/list_code.hpp"
#include "jit/x86/machine_code.hpp"
#include "runtime/cpu/host_device.hpp"

namespace hemera {

namespace {

/// The limit for all programs of a device together, which bounds the memory of their code.
constexpr std::size_t most_operations_expanded_in_all = 2'000'000;
/// Expanding a kernel takes about as long as the expanded code saves in this many vectors of points. Both times are
/// proportional to the kernel's length.
constexpr std::size_t vectors_before_expansion = 4096;

/// Expansion inlines a kernel's calls into one routine. That saves the calls but takes about 11 bytes of code for each
/// operation, and fetching those costs more the less of them the caches hold. So a long kernel gains only if its calls
/// are short.
bool gains_from_expansion(const jit::Kernel& kernel) {
    constexpr std::size_t most_operations = 250'000;
    constexpr std::size_t most_operations_with_long_calls = 40'000;
    constexpr std::size_t operations_of_short_call = 25;
    if (kernel.operations > most_operations || !jit::is_expandable(kernel)) return false;
    std::size_t calls = 0;
    kernel.for_each_call([&](std::uint32_t /*routine*/, const std::uint32_t* /*operands*/) { ++calls; });
    return kernel.operations <= std::max(most_operations_with_long_calls, operations_of_short_call * calls);
}

/// Counts the operations that a device's programs have expanded.
class ExpansionBudget {
  public:
    /// Returns false, and takes nothing, if fewer operations are left.
    bool take(std::size_t operations) {
        const std::scoped_lock lock(mutex_);
        if (operations > left_) return false;
        left_ -= operations;
        return true;
    }
    void give_back(std::size_t operations) {
        const std::scoped_lock lock(mutex_);
        left_ += operations;
    }

  private:
    std::mutex mutex_;
    std::size_t left_ = most_operations_expanded_in_all;
};

/// Runs a kernel's calls from their schedule at first, and expands the kernel once it has run enough points to pay for
/// that. Expansion changes no result, so other threads go on with the first code while one thread writes the second.
class X86Program : public VectorProgram {
  public:
    /// If `twin` is given, this program shares its first code.
    X86Program(jit::Kernel kernel, std::size_t lanes, const X86Program* twin, std::shared_ptr<ExpansionBudget> budget)
        : VectorProgram(std::move(kernel), lanes),
          lanes_(lanes),
          budget_(std::move(budget)),
          calls_(twin != nullptr ? twin->calls_.with_parameters(kernel_.parameters)
                                 : x86::MachineCode(kernel_, lanes)) {
        if (gains_from_expansion(kernel_)) to_expand_ = kernel_;
        release_routines();
    }
    ~X86Program() override {
        if (expanded_) budget_->give_back(kernel_.operations);
    }

  private:
    void run_vectors(Batch& batch, std::span<const double> arguments,
                     std::span<const double* const> tables) const override {
        if (vectors_run_ < vectors_before_expansion) {
            const std::size_t vectors = (batch.size() + points_per_vector_ - 1) / points_per_vector_;
            const std::size_t before = vectors_run_.fetch_add(vectors);
            if (before < vectors_before_expansion && before + vectors >= vectors_before_expansion) expand();
        }
        code_.load()->run(batch, arguments, tables);
    }

    /// Only the thread whose batch reaches `vectors_before_expansion` calls this.
    void expand() const {
        std::optional<jit::Kernel> kernel = std::exchange(to_expand_, std::nullopt);
        if (kernel && budget_->take(kernel_.operations))
            code_ = &expanded_.emplace(jit::expanded(std::move(*kernel)), lanes_);
    }

    std::size_t lanes_;
    std::shared_ptr<ExpansionBudget> budget_;
    x86::MachineCode calls_;
    mutable std::optional<jit::Kernel> to_expand_;
    mutable std::optional<x86::MachineCode> expanded_;
    mutable std::atomic<const x86::MachineCode*> code_ = &calls_;
    mutable std::atomic<std::size_t> vectors_run_ = 0;
};

class X86ListProgram : public HostProgram {
  public:
    X86ListProgram(jit::Kernel kernel, std::size_t lanes) : HostProgram(std::move(kernel)), code_(kernel_, lanes) {}

    void run_every_point(Batch& /*batch*/, std::span<const double> /*arguments*/) const override {
        throw std::logic_error("a kernel of a plan on lists takes no batch");
    }
    void run_on_lists(const lists::HostLaunch& launch) const override { code_.run(launch); }

  private:
    x86::ListCode code_;
};

/// For each kernel, the place of the first that has the same machine code. Subprocesses that differ in their couplings,
/// as those of up and of down quarks do, have such twins.
std::vector<std::size_t> first_twins(const std::vector<jit::Kernel>& kernels) {
    const auto code_of = [&](std::size_t i) {
        const jit::Kernel& kernel = kernels[i];
        return std::make_tuple(kernel.operations, kernel.workspace, kernel.parameters.size(),
                               kernel.is_single_precision, kernel.use, std::cref(kernel.schedule),
                               std::cref(kernel.routines));
    };
    const auto is_before = [&](std::size_t one, std::size_t other) { return code_of(one) < code_of(other); };
    std::set<std::size_t, decltype(is_before)> distinct(is_before);
    std::vector<std::size_t> twins(kernels.size());
    for (std::size_t i = 0; i < kernels.size(); ++i) twins[i] = *distinct.insert(i).first;
    return twins;
}

class X86Device : public HostDevice {
  public:
    explicit X86Device(std::size_t lanes) : lanes_(lanes) {}

    std::string description() const override { return lanes_ == 8 ? "cpu (avx512)" : "cpu (avx2)"; }
    std::size_t vector_width() const override { return lanes_; }

    Programs load(std::vector<jit::Kernel> kernels) override {
        const std::vector<std::size_t> twins = first_twins(kernels);
        Programs programs(kernels.size());
        for (const bool are_first : {true, false}) {
            team.for_each(kernels.size(), [&](std::size_t i) {
                if ((twins[i] == i) != are_first) return;
                if (x86::has_list_routines(kernels[i])) {
                    programs[i] = std::make_shared<X86ListProgram>(std::move(kernels[i]), lanes_);
                } else {
                    const auto* const twin =
                        are_first ? nullptr : static_cast<const X86Program*>(programs[twins[i]].get());
                    programs[i] = std::make_shared<X86Program>(std::move(kernels[i]), lanes_, twin, budget_);
                }
            });
        }
        return programs;
    }

  private:
    std::size_t lanes_;
    std::shared_ptr<ExpansionBudget> budget_ = std::make_shared<ExpansionBudget>();
};

}  // namespace

std::vector<std::size_t> cpu_vector_widths() {
    std::vector<std::size_t> widths;
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq")) widths.push_back(8);
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) widths.push_back(4);
    if (__builtin_cpu_supports("sse4.2")) widths.push_back(2);
#elif defined(__aarch64__)
    widths.push_back(2);
#endif
    return widths;
}

std::unique_ptr<Device> make_cpu_device(std::size_t vector_width) {
    const std::vector<std::size_t> widths = cpu_vector_widths();
    if (widths.empty()) throw std::runtime_error("this processor has none of SSE4.2, AVX2, AVX-512 and NEON");
    if (vector_width == 0) vector_width = widths[0];
    if (std::ranges::count(widths, vector_width) == 0) {
        throw InputError("this processor has no vectors of {} doubles. Choose from {}.", vector_width,
                         fmt::join(widths, ", "));
    }
    return vector_width > jit::c_vector_width ? std::make_unique<X86Device>(vector_width) : make_compiled_device();
}

}  // namespace hemera
