// Runs kernels on a CPU with SSE4.2 or NEON. Each routine is printed as C and compiled once, and a loop calls the
// routines in the order of the kernel's schedule.
#include <algorithm>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "core/support/interrupt.hpp"
#include "jit/printers/cpu_dialect.hpp"
#include "jit/printers/printer.hpp"
#include "runtime/cpu/compiler.hpp"
#include "runtime/cpu/host_device.hpp"

namespace hemera {

namespace {

using jit::c_vector_width;
using jit::CpuArithmetic;
using jit::CpuRoutine;
using jit::Kernel;
using jit::Routine;

#ifdef __x86_64__
constexpr bool is_x86 = true;
#else
constexpr bool is_x86 = false;
#endif

/// Small routines share a source file until it has this many nodes, since starting the compiler takes time.
constexpr std::size_t nodes_per_file = 4000;
/// A routine of this many nodes gets a file of its own, which other scattering processes can then find in the cache.
constexpr std::size_t nodes_for_own_file = 1000;

struct LoadedRoutine {
    CpuRoutine function = nullptr;
    std::shared_ptr<Library> library;
};

using LoadedRoutines = std::map<Routine, LoadedRoutine>;

CpuArithmetic arithmetic_of(const Kernel& kernel) {
    return {kernel.is_single_precision, kernel.is_exact};
}

class CompiledProgram : public VectorProgram {
  public:
    CompiledProgram(Kernel kernel, const LoadedRoutines& loaded) : VectorProgram(std::move(kernel), c_vector_width) {
        for (const Routine& routine : kernel_.routines) {
            const LoadedRoutine& code = loaded.at(routine);
            functions_.push_back(code.function);
            libraries_.push_back(code.library);
        }
        // A slice's first cell becomes its offset in the workspace in doubles, since each cell takes a whole vector.
        kernel_.for_each_call([&](std::uint32_t routine, const std::uint32_t* operands) {
            schedule_.push_back(routine);
            for (const jit::OperandKind kind : kernel_.routines[routine].operands) {
                schedule_.push_back(*operands++ *
                                    static_cast<std::uint32_t>(kind == jit::OperandKind::slice ? c_vector_width : 1));
            }
        });
        release_routines();
    }

  private:
    void run_vectors(Batch& batch, std::span<const double> arguments,
                     std::span<const double* const> tables) const override {
        thread_local jit::AlignedBuffer workspace;
        workspace.reserve(kernel_.workspace * c_vector_width);
        double* const cells = workspace.data();
        const double* const parameters = kernel_.parameters.data();
        const CpuRoutine* const functions = functions_.data();
        const std::uint32_t* const end = schedule_.data() + schedule_.size();
        jit::CpuFrame frame{batch.data(), batch.stride(), arguments.data(), tables.data()};
        for (std::size_t point = 0; point < batch.size();
             point += points_per_vector_, frame.columns += points_per_vector_) {
            // Each function reads its operands from the schedule, and returns the place of the next call.
            for (const std::uint32_t* call = schedule_.data(); call != end;) {
                call = functions[*call](cells, parameters, call + 1, &frame);
            }
        }
    }

    std::vector<std::uint32_t> schedule_;
    std::vector<CpuRoutine> functions_;
    std::vector<std::shared_ptr<Library>> libraries_;
};

class CompiledDevice : public HostDevice {
  public:
    std::string description() const override { return is_x86 ? "cpu (sse4)" : "cpu (neon)"; }
    std::size_t vector_width() const override { return c_vector_width; }

    Programs load(std::vector<Kernel> kernels) override {
        std::vector<SourceFile> files;
        for (const bool is_single_precision : {false, true}) {
            for (const bool is_exact : {false, true}) add_files(files, kernels, {is_single_precision, is_exact});
        }
        team.for_each(files.size(), [&](std::size_t i) { compile(files[i]); });
        Programs programs;
        for (Kernel& kernel : kernels) {
            const LoadedRoutines& loaded = loaded_[arithmetic_of(kernel)];
            programs.push_back(std::make_shared<CompiledProgram>(std::move(kernel), loaded));
        }
        return programs;
    }

  private:
    struct SourceFile {
        CpuArithmetic arithmetic;
        std::vector<LoadedRoutines::iterator> routines{};
        std::size_t nodes = 0;
    };

    /// Distributes over new source files the routines with that arithmetic that are not loaded yet.
    void add_files(std::vector<SourceFile>& files, const std::vector<Kernel>& kernels, CpuArithmetic arithmetic) {
        LoadedRoutines& loaded = loaded_[arithmetic];
        // A load that failed may have left entries without code.
        std::erase_if(loaded, [](const auto& entry) { return !entry.second.library; });
        SourceFile shared{arithmetic};
        for (const Kernel& kernel : kernels) {
            if (arithmetic_of(kernel) != arithmetic) continue;
            for (const Routine& routine : kernel.routines) {
                const auto [entry, is_new] = loaded.try_emplace(routine);
                if (!is_new) continue;
                SourceFile& file =
                    routine.nodes.size() >= nodes_for_own_file ? files.emplace_back(SourceFile{arithmetic}) : shared;
                file.routines.push_back(entry);
                file.nodes += routine.nodes.size();
                if (shared.nodes >= nodes_per_file) files.push_back(std::exchange(shared, {arithmetic}));
            }
        }
        if (!shared.routines.empty()) files.push_back(std::move(shared));
    }

    void compile(const SourceFile& file) const {
        throw_if_interrupted();
        const auto name = [](std::size_t i) { return fmt::format("routine{}", i); };
        std::string source = jit::cpu_prelude(file.arithmetic);
        for (std::size_t i = 0; i < file.routines.size(); ++i) {
            const Routine& routine = file.routines[i]->first;
            source += jit::cpu_function(name(i), jit::print_statements(routine, jit::CellReads::at_each_use),
                                        routine.operands.size());
        }
        std::vector<std::string> flags{"-O1", "-fexpensive-optimizations",
                                       file.arithmetic.is_exact ? "-ffp-contract=off" : "-ffp-contract=fast",
                                       "-fno-stack-protector"};
        if (is_x86) flags.emplace_back("-msse4.2");
        if (is_x86 && file.arithmetic.is_exact) flags.insert(flags.end(), {"-Wl,--no-as-needed", "-lm"});
        const std::shared_ptr<Library> library = compile_and_load(source, flags);
        for (std::size_t i = 0; i < file.routines.size(); ++i) {
            file.routines[i]->second = {library->function<std::remove_pointer_t<CpuRoutine>>(name(i)), library};
        }
    }

    /// The routines that have been compiled.
    std::map<CpuArithmetic, LoadedRoutines> loaded_;
};

}  // namespace

std::unique_ptr<Device> make_compiled_device() {
    return std::make_unique<CompiledDevice>();
}

}  // namespace hemera
