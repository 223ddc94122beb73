// The settings of a run as its card gives them: process, model, beams, cuts and further weights. input/card reads them.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/toml/entry.hpp"
#include "physics/model/model.hpp"
#include "physics/phasespace/cuts.hpp"
#include "physics/process/subprocess.hpp"

namespace hemera {

/// The scale in GeV at which alpha_s is quoted. It is also MadGraph's default for a fixed scale.
constexpr double z_mass = 91.188;

/// The [weights] table, which asks for further weights in each event.
struct WeightChoice {
    /// A named set of other values for some of the model's parameters.
    struct Point {
        std::string name;
        std::vector<std::pair<std::string, ModelChoice::Value>> values;
    };

    bool empty() const { return renormalisation.empty() && pdfs.empty() && points.empty(); }

    /// Factors on the renormalisation and factorisation scales. Every combination gets a weight.
    std::vector<double> renormalisation;
    std::vector<double> factorisation;
    std::vector<std::string> pdfs;
    std::vector<Point> points;
};

/// The [merging] table, which prepares events with several numbers of jets for MLM merging with a parton shower. The
/// names are those of MadGraph's run card.
struct MergingChoice {
    /// Whether alpha_s and the PDFs are taken at the scales of the emissions. Without that only `xqcut` applies.
    bool ickkw = true;
    /// The least kT of a jet, in GeV. The value 0 is off.
    double xqcut = 0;
    /// Whether the cuts ptj and mmjj are set to `xqcut`.
    bool auto_ptj_mjj = true;
    /// The factor on an emission's kT in the argument of alpha_s.
    double alpsfact = 1;
    bool pdfwgt = true;
    /// The heaviest quark whose emissions get their own alpha_s, if it is heavier than the jets.
    int asrwgtflavor = 5;
};

/// The best sampling is by a learned flow for many jets, and otherwise by one channel for each diagram.
enum class PhaseSpaceChoice : std::uint8_t { best, diagrams, flat };
/// Their names in a card, in the same order.
constexpr std::array<const char*, 3> phase_space_names{"channels", "diagrams", "rambo"};

/// The cross section is the mean or the sum of the events' weights, or else the weights' mean is 1.
enum class EventNorm : std::uint8_t { average, sum, unity };
/// Their names in a card, in the same order.
constexpr std::array<const char*, 3> event_norm_names{"average", "sum", "unity"};

struct Card;
class StoredWork;
struct DecayChoice;

/// Settings from another program's files that can only be translated once the subprocesses are known.
class ProcessDefaults {
  public:
    virtual ~ProcessDefaults() = default;

    /// Fills in the beams, PDF and scale where the card leaves them open. It is an InputError if a setting, or a
    /// default that the other program has for these subprocesses, is not supported.
    virtual void complete(Card& card, const Model& model, const std::vector<Subprocess>& subprocesses,
                          const std::vector<std::filesystem::path>& pdf_folders, Reporter& reporter) const = 0;
    /// Whether the settings state that the first (0) or second (1) beam has both helicities equally.
    virtual bool is_unpolarised(std::size_t beam) const = 0;
};

/// What a card asks for. An empty optional leaves the choice to the process.
struct Card {
    static constexpr const char* default_pdf = "NNPDF23_lo_as_0130_qed";

    std::vector<std::string> processes;
    std::map<std::string, std::string> definitions;
    std::size_t events = 10000;
    std::optional<double> accuracy;
    std::uint64_t seed = 1;

    ModelChoice model;
    std::optional<Widths> widths;
    /// Polarisations are defined in the rest frame of these legs, counted from 1. An empty list is the partonic frame.
    std::vector<int> me_frame;

    /// One name for the pair, such as "pp", or one for each beam. Here an empty list leaves the choice open.
    std::vector<std::string> beams;
    /// The beams collide in their centre-of-mass frame, or else with these two energies.
    std::optional<double> sqrt_s;
    std::vector<double> energies;
    std::vector<double> polarisations;
    /// These two lists have one value for the beams that it suits, or one for each beam. A name in `pdfs` is that of a
    /// PDF set or of another BeamSpectrum.
    std::vector<double> energy_spreads;
    std::vector<std::string> pdfs;
    /// The renormalisation scale. It is the factorisation scale too, unless `factorisation_scales` has one formula for
    /// both beams or one for each.
    std::optional<UserFormula> scale;
    std::vector<UserFormula> factorisation_scales;
    std::optional<MergingChoice> merging;
    /// "running" takes alpha_s from the PDF set, "two_loops" runs it as MadEvent does, and "fixed" keeps the model's
    /// value.
    std::string alpha_s = "running";

    std::optional<CutSettings> cuts;
    /// Whether `cuts` only changes the default cuts. That is so if flags set them, and the card has no [cuts] table.
    bool cuts_amend_defaults = false;
    /// Whether a b quark counts as a jet if the beams have one, whatever its mass. That is MadGraph's default.
    bool jets_follow_beams = false;
    /// MadGraph's settings and defaults, which fill in the open beams, PDF and scale once the subprocesses are known.
    std::shared_ptr<const ProcessDefaults> process_defaults;

    bool regular_grid = false;
    std::size_t points_per_axis = 40;
    PhaseSpaceChoice phase_space = PhaseSpaceChoice::best;
    double overweight = 0.005;
    /// Events are drawn more often by this factor, and their weights are divided by it.
    std::optional<UserFormula> bias;
    EventNorm event_norm = EventNorm::average;
    /// Unstable particles get a random proper lifetime, which is written if it exceeds this many millimetres.
    std::optional<double> time_of_flight;
    WeightChoice weights;
    /// The entries under [histograms], which histograms_in() turns into definitions.
    Entry histograms;

    /// Whether the run makes a gridpack in place of events, as MadGraph's run card can ask.
    bool gridpack = false;
    /// The costly steps of the set-up that a gridpack keeps. It is null in other runs.
    std::shared_ptr<StoredWork> stored_work;
    /// The [decays] table, which is null if the events stay undecayed.
    std::shared_ptr<const DecayChoice> decays;

    /// The place of each key that the user gave, as "file:line" or as the flag that set it.
    std::map<std::string, std::string> places;
    std::string place_of(const std::string& key) const { return places.contains(key) ? places.at(key) : ""; }
};

}  // namespace hemera
