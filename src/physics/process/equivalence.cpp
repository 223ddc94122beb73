#include "physics/process/equivalence.hpp"

#include <algorithm>
#include <map>

#include "core/support/error.hpp"
#include "core/support/interrupt.hpp"
#include "core/support/text.hpp"
#include "physics/process/skeleton.hpp"

namespace hemera {

namespace {

constexpr std::size_t max_listed_processes = 1000;

/// Sorts the outgoing particles and their decay products, so that the order in the process string does not matter.
Subprocess in_standard_order(Subprocess subprocess) {
    const auto sort = [](const auto& self, std::vector<Branch>& branches) -> void {
        for (Branch& branch : branches) self(self, branch.products);
        std::ranges::stable_sort(branches, {}, &Branch::pdg);
    };
    sort(sort, subprocess.outgoing);
    return subprocess;
}

/// Throws an InputError if one of the subprocesses is already in `seen`, and else adds them to it under their names.
void refuse_repeats(const std::vector<Subprocess>& subprocesses, std::multimap<std::string, Subprocess>& seen,
                    const std::vector<std::string>& processes, const Model& model) {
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
    if (processes.size() > max_listed_processes) {
        throw InputError(
            "{} processes are listed, and the limit is {}. Join them with multiparticles, or make several runs.",
            processes.size(), max_listed_processes);
    }
    // A mistake in the last process shows before the work on the others.
    for (const std::string& process : processes)
        at_place("in the process '" + excerpt(process) + "'", [&] { parse_process(process, model, names); });
    std::vector<Subprocess> all;
    std::multimap<std::string, Subprocess> seen;
    for (std::size_t i = 0; i < processes.size(); ++i) {
        std::vector<Subprocess> found = expand_process(processes[i], model, names);
        for (Subprocess& subprocess : found) subprocess.process = i;
        if (processes.size() > 1) refuse_repeats(found, seen, processes, model);
        std::ranges::move(found, std::back_inserter(all));
    }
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
