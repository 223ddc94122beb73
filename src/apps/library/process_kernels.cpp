#include "apps/library/process_kernels.hpp"

#include "physics/setup/setup.hpp"

namespace hemera {

namespace {

Model silent_model_of(const Card& card) {
    Reporter silent;
    return model_of(card, silent);
}

double code_of(EventKind kind) {
    return static_cast<int>(kind);
}

}  // namespace

ProcessKernels::ProcessKernels(Card given, ProcessMachine& machine)
    : hardware(machine),
      card(std::move(given)),
      model(silent_model_of(card)),
      classes(group_by_amplitude(subprocesses_of(card, model), model)),
      matcher(model, classes),
      legs(classes.at(0)[0].legs().size()) {
    for (const AmplitudeClass& members : classes) {
        if (members[0].legs().size() == legs) continue;
        throw InputError("{} and {} differ in their numbers of particles. Make a process of each.",
                         classes[0][0].name(model), members[0].name(model));
    }
}

template <class Map, class Make>
const typename Map::mapped_type& ProcessKernels::made_once(Map& map, const typename Map::key_type& key,
                                                           const Make& make) const {
    const auto known = [&]() -> const typename Map::mapped_type* {
        const std::scoped_lock lock(mutex_);
        const auto found = map.find(key);
        return found == map.end() ? nullptr : &found->second;
    };
    if (const auto* found = known()) return *found;
    const std::scoped_lock loading(hardware.loading);
    if (const auto* found = known()) return *found;
    auto made = make();
    const std::scoped_lock lock(mutex_);
    return map.emplace(key, std::move(made)).first->second;
}

const Program& ProcessKernels::classifier(std::size_t index) const {
    return *made_once(classifiers_, index, [&] {
        return hardware.machine.host().load_one(jit::trace([&] {
            const Subprocess& subprocess = classes[index][0];
            const Momenta p = AmplitudeColumns::alone(legs).momenta.read();
            const Mask is_along_z = subprocess.incoming.size() == 1
                                        ? Mask(true)
                                        : p[0].pt_squared() + p[1].pt_squared() <= 0 && p[0].z > 0 && p[1].z < 0;
            const Real if_physical = select(is_along_z, code_of(EventKind::along_z), code_of(EventKind::in_any_frame));
            kind_column.write(select(is_physical(p, subprocess, model), if_physical, code_of(EventKind::unphysical)));
        }));
    });
}

const ProcessKernels::Amplitude& ProcessKernels::amplitude(std::size_t index, EventKind kind) const {
    HEMERA_EXPECT(kind != EventKind::unphysical);
    return made_once(amplitudes_, {index, kind}, [&] {
        MatrixElement::Kernels traced =
            TreeMatrixElement(model, classes[index][0],
                              {.widths = widths(), .has_beams_along_z = kind == EventKind::along_z})
                .kernels(AmplitudeColumns::alone(legs), hardware.precision, inline_limit_among(classes.size()));
        return Amplitude{hardware.machine.device().load(std::move(traced.kernels)), traced.columns};
    });
}

const ProcessKernels::Labels& ProcessKernels::labels(const Subprocess& subprocess) const {
    return made_once(labels_, &subprocess, [&] {
        if (!Skeleton(model, subprocess).interferences.empty())
            throw InputError("a process with squared orders has no parts by helicity or colour. Leave those out.");
        Labels made{std::make_unique<AmplitudeParts>(model, subprocess, AmplitudeOptions{.widths = widths()}), nullptr};
        made.program = hardware.machine.host().load_one(made.labels->take_kernel());
        return made;
    });
}

}  // namespace hemera
