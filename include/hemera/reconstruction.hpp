// Reconstructs the caller's events without blocking, as a trigger or a framework needs it. A card is loaded once, and
// any number of threads may then submit events. Bad input gives std::invalid_argument, whose message has the cause and
// a remedy, and any other failure gives std::runtime_error.
//
// A callback gets either the results or the exception. It runs on a thread of the object, perhaps while others do, and
// in any order. It must neither throw, nor wait for another callback, nor destroy the object.
#pragma once

#include <cstddef>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "hemera/hardware.hpp"

namespace hemera {

struct ReconstructionOptions {
    /// Entries that override the card's, as with the option --set. An example is {"conditions", "data"}.
    std::vector<std::pair<std::string, std::string>> settings{};
    /// Its threads are those that work on the submitted events, one event each.
    Hardware hardware{};
};

/// The columns of a table, under the names that they have in the command's files.
using NamedColumns = std::map<std::string, std::vector<double>>;

/// Finds tracks and vertices, with the same numbers as `hemera tracks`.
class HEMERA_EXPORT TrackReconstruction {
  public:
    /// A view of one of the caller's events. It has either bytes or columns.
    struct Event {
        /// The event as it stands in a raw file.
        std::span<const std::byte> raw{};
        /// The columns of a table of pixels or of hits, such as "module", "x", "y" and "z".
        std::map<std::string, std::span<const double>> columns{};
        /// Whether the result is to have the table of hits.
        bool keeps_hits = false;
    };

    struct Result {
        NamedColumns tracks;
        /// The hits of each track, from the inside. If the event consists of hits, these are rows of its columns.
        /// Otherwise they are rows of `hits`. Either way they are values of hits["hit_id"].
        std::vector<std::vector<std::size_t>> hits_of_tracks;
        NamedColumns vertices;
        NamedColumns hits;
        /// The numbers of objects at each stage, and of those that were skipped, such as "bad_words".
        std::map<std::string, std::size_t> counts;
    };

    /// An event that is damaged, or that needs more than 2048 MB, gives std::invalid_argument and affects no other.
    using Callback = std::function<void(Result result, std::exception_ptr failure)>;

    /// Reads the card at this path, and its conditions. The path may be empty if the settings say all.
    explicit TrackReconstruction(const std::string& card, const ReconstructionOptions& options = {});
    /// Waits until all submitted events are done.
    ~TrackReconstruction();
    TrackReconstruction(TrackReconstruction&& other) noexcept;
    TrackReconstruction& operator=(TrackReconstruction&& other) noexcept;

    /// Returns at once. The memory that the event views must stay valid until the callback is called. The first event
    /// of each kind takes longer, since its kernels are compiled.
    void submit(Event event, Callback callback) const;

  private:
    struct State;
    std::unique_ptr<State> state_;
};

/// Fits the amplitudes of overlapping pulses, with the same numbers as `hemera pulses`.
class HEMERA_EXPORT PulseReconstruction {
  public:
    /// A view of the caller's waveforms, such as those of one event.
    struct Waveforms {
        /// The samples of the first waveform, then those of the second, and so on.
        std::span<const double> samples{};
        /// The gain of each sample, if the card has several gains.
        std::span<const double> gains{};
        /// The channel of each waveform, if the card has a table of channels.
        std::span<const double> channels{};
    };

    /// A waveform that cannot be fitted gets a status that says why, and NaN for its numbers.
    struct Result {
        /// These are "amplitude" and "chi2", and the amplitudes out of time if the card asks for them.
        NamedColumns columns;
        /// The status of each waveform, such as "ok".
        std::vector<std::string> statuses;
    };

    using Callback = std::function<void(Result result, std::exception_ptr failure)>;

    /// Reads the card at this path, and compiles its fits. The path may be empty if the settings say all.
    explicit PulseReconstruction(const std::string& card, const ReconstructionOptions& options = {});
    /// Waits until all submitted waveforms are done.
    ~PulseReconstruction();
    PulseReconstruction(PulseReconstruction&& other) noexcept;
    PulseReconstruction& operator=(PulseReconstruction&& other) noexcept;

    /// Returns at once. The waveforms' memory must stay valid until the callback is called.
    void submit(const Waveforms& waveforms, Callback callback) const;

  private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace hemera
