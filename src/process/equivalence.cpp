#include "process/equivalence.hpp"

#include <algorithm>
#include <map>

#include "process/skeleton.hpp"
#include "support/error.hpp"
#include "support/interrupt.hpp"

namespace hemera {

namespace {

/// The same whichever way the particles are listed.
Subprocess in_standard_order(Subprocess subprocess) {
    const auto sort = [](const auto& self, std::vector<Branch>& branches) -> void {
        for (Branch& branch : branches) self(self, branch.products);
        std::ranges::stable_sort(branches, {}, &Branch::pdg);
    };
    sort(sort, subprocess.outgoing);
    return subprocess;
}

void refuse_repeats(const std::vector<Subprocess>& subprocesses, const std::vector<std::string>& processes,
                    const Model& model) {
    std::multimap<std::string, Subprocess> seen;
    for (const Subprocess& subprocess : subprocesses) {
        Subprocess oriented = in_standard_order(subprocess);
        for (int side = 0; side < (subprocess.mirrored ? 2 : 1); ++side) {
            const std::string name = oriented.name(model);
            for (auto [other, end] = seen.equal_range(name); other != end; ++other) {
                if (Skeleton(model, other->second).fingerprint() != Skeleton(model, oriented).fingerprint()) continue;
                throw InputError("the processes '{}' and '{}' both hold {}, which would count twice. Remove one.",
                                 processes[other->second.process], processes[subprocess.process], name);
            }
            seen.emplace(name, oriented);
            std::ranges::reverse(oriented.incoming);
        }
    }
}

}  // namespace

std::vector<Subprocess> expand_processes(const std::vector<std::string>& processes, const Model& model,
                                         const ParticleNames& names) {
    std::vector<Subprocess> all;
    for (std::size_t i = 0; i < processes.size(); ++i) {
        for (Subprocess& subprocess : expand_process(processes[i], model, names))
            all.emplace_back(std::move(subprocess)).process = i;
    }
    if (processes.size() > 1) refuse_repeats(all, processes, model);
    return all;
}

std::vector<AmplitudeClass> group_by_amplitude(const std::vector<Subprocess>& subprocesses, const Model& model,
                                               const std::function<std::string(const Subprocess&)>& distinction) {
    std::vector<AmplitudeClass> classes;
    std::map<std::tuple<std::uint64_t, double, std::string>, std::size_t> numbers;
    for (const Subprocess& subprocess : subprocesses) {
        throw_if_interrupted();
        const auto [entry, is_new] =
            numbers.try_emplace({Skeleton(model, subprocess).fingerprint(), subprocess.symmetry_factor(),
                                 distinction ? distinction(subprocess) : ""},
                                classes.size());
        if (is_new) classes.emplace_back();
        classes[entry->second].push_back(subprocess);
    }
    return classes;
}

}  // namespace hemera
