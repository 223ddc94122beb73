// Holds the model, the subprocesses and the compiled kernels behind the public class Process.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "physics/amplitude/amplitude_parts.hpp"
#include "physics/amplitude/tree_matrix_element.hpp"
#include "physics/collider/card.hpp"
#include "physics/process/matching.hpp"
#include "runtime/machine/machine.hpp"

namespace hemera {

/// The hardware of a Process. It stays the same when the parameters change.
struct ProcessMachine {
    Machine machine;
    Precision precision;
    /// This is held while kernels are made, since a device loads only one set at a time.
    std::mutex loading{};
};

/// What an event's momenta are like, which decides the kernel that it needs.
enum class EventKind : std::uint8_t {
    /// The beams lie along z, or there is only one incoming particle. This allows a faster kernel.
    along_z,
    in_any_frame,
    /// The momenta are off shell or not conserved.
    unphysical,
};

/// A process with one set of values for its parameters. Any thread may ask for kernels, which are made on first use.
class ProcessKernels {
  public:
    /// The classifier writes the EventKind here. AmplitudeColumns::alone() leaves this column free.
    static constexpr Column kind_column{0};

    struct Amplitude {
        Programs programs;
        /// The number of columns that the programs need.
        std::size_t columns;
    };
    struct Labels {
        std::unique_ptr<AmplitudeParts> labels;
        std::shared_ptr<const Program> program;
    };

    ProcessKernels(Card given, ProcessMachine& machine);

    /// The program that finds each event's EventKind. It runs on the host. `index` is a place in `classes`.
    const Program& classifier(std::size_t index) const;
    /// The programs that compute |M|^2 of `classes[index]`, for events of the given kind.
    const Amplitude& amplitude(std::size_t index, EventKind kind) const;
    const Labels& labels(const Subprocess& subprocess) const;

    ProcessMachine& hardware;
    const Card card;
    const Model model;
    const std::vector<AmplitudeClass> classes;
    const SubprocessMatcher matcher;
    /// The number of legs, which is the same in all subprocesses.
    const std::size_t legs;

  private:
    WidthRules widths() const { return {card.widths.value_or(Widths::stable)}; }

    /// This guards the maps below. It is not held while a kernel is made.
    mutable std::mutex mutex_;
    mutable std::map<std::size_t, std::shared_ptr<const Program>> classifiers_;
    mutable std::map<std::pair<std::size_t, EventKind>, Amplitude> amplitudes_;
    mutable std::map<const Subprocess*, Labels> labels_;

    /// Gives the map's entry for the key. If there is none, exactly one thread calls `make` for it.
    template <class Map, class Make>
    const typename Map::mapped_type& made_once(Map& map, const typename Map::key_type& key, const Make& make) const;
};

}  // namespace hemera
