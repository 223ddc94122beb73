#include "jobs/generate/histogram_filler.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "jobs/generate/event_scales.hpp"
#include "physics/histograms/slots.hpp"
#include "physics/setup/bias.hpp"

namespace hemera {

namespace {

/// The places of an integrand's kernels. The last two are there only if some weights have a factor.
enum FillerKernel : std::uint8_t { find_bins, remove_factor, apply_guide };

/// Two for each group of strata. More groups give a more precise variance. A histogram with many bins needs few, since
/// a sweep puts few points into each.
std::size_t partial_sums_of(const HistogramDefinition& definition) {
    constexpr std::size_t most_groups = 8;
    return 2 * std::clamp<std::size_t>(std::bit_floor(Tally::most_bins / definition.slots()), 1, most_groups);
}

bool any_has_accuracy(const HistogramDefinitions& definitions) {
    return std::ranges::any_of(definitions, [](const HistogramDefinition& each) { return each.accuracy.has_value(); });
}

/// It is an error if all subprocesses lack an object. `absent` lists those of each class, for each histogram.
void refuse_unknown_objects(const HistogramDefinitions& definitions,
                            const std::vector<std::vector<std::vector<std::string>>>& absent) {
    for (std::size_t i = 0; i < definitions.size(); ++i) {
        for (const std::string& name : absent[0][i]) {
            if (std::ranges::all_of(absent, [&](const auto& own) { return std::ranges::count(own[i], name) > 0; }))
                throw InputError(
                    "{}: the histogram '{}' names the object '{}', which no subprocess has. Name another, or write the "
                    "decay that gives it into the process.",
                    definitions[i].axes[0].formula.place, definitions[i].name, name);
        }
    }
}

/// A point's momenta in the laboratory frame. `read` gives the value of a column, which may be traced or constant.
Momenta laboratory_momenta(const CrossSection::Columns& layout, const std::function<Real(Column)>& read) {
    Momenta momenta;
    for (std::size_t first = 0; first < layout.momenta.size(); first += 4) {
        const auto component = [&](std::size_t k) { return read(layout.momenta[first + k]); };
        const Momentum p{component(0), component(1), component(2), component(3)};
        momenta.push_back(in_laboratory(p, read(layout.exp_rapidity), read(layout.orientation)));
    }
    return momenta;
}

}  // namespace

/// Turns the results of a work item's sweeps into sums. The further weights are known to the host only, so for them the
/// device returns each point that has a weight.
class HistogramFiller::Work : public Rounds {
  public:
    Work(const HistogramFiller& filler, std::size_t integrand, std::vector<Seen> sweeps, bool has_further_weights)
        : request_(filler.request_),
          places_(filler.places_),
          integrand_(*filler.integrator_.parts()[integrand]),
          own_(filler.columns_of(integrand)),
          sweeps_(std::move(sweeps)) {
        if (!has_further_weights) return;
        std::vector<EventWeights::Point> points;
        for (const Seen& sweep : sweeps_) {
            for (std::size_t at = 0; at < sweep.rows.size(); at += kept_.size())
                points.push_back(request_.weights->locate(event_of(&sweep.rows[at])));
        }
        further_.emplace(*request_.weights, std::move(points));
    }

    static ColumnRange kept_columns(const OwnColumns& own) {
        return ColumnRange::through(sample_columns.value, own.bins[own.bins.size() - 1]);
    }

    std::vector<Sweep> next(std::vector<Sweep> done) override {
        return further_ ? further_->next(std::move(done)) : std::vector<Sweep>();
    }

    Bytes result() override {
        std::vector<double> sums(places_.size());
        for (const Seen& sweep : sweeps_) add_tallies(sweep, sums);
        if (further_) add_further_weights(sums);
        return pack(sums);
    }

  private:
    double value_in(const double* row, Column column) const { return row[kept_.offset_of(column)]; }

    /// As much of an event as the further weights need.
    Event event_of(const double* row) const {
        const Collider& collider = request_.setup.collider;
        const CrossSection::Columns& layout = integrand_.layout();
        const RecordedScales scales(collider, layout,
                                    {row + kept_.offset_of(layout.recorded().first()), layout.recorded().size()});
        const bool swapped = value_in(row, layout.orientation) < 0;
        const std::vector<const Subprocess*> members =
            integrand_.members_with(static_cast<std::size_t>(value_in(row, layout.initial_state)), swapped);
        // The members are equally likely. The later digits of the number that picked the initial state are still free.
        const double unit = scales.member_unit().value_or(std::fmod(value_in(row, layout.flavour_unit) * 0x1p16, 1));
        const Subprocess& member = *members.at(static_cast<std::size_t>(unit * static_cast<double>(members.size())));
        const std::vector<int> legs = member.legs();
        const FinalState& state = integrand_.final_state();
        Event event{
            .process = member.process_number(), .scale = scales.of_record(), .scales = scales.all(legs, objects_)};
        for (const Momentum& p : laboratory_momenta(layout, [&](Column column) { return value_in(row, column); })) {
            const std::size_t leg = event.particles.size();
            event.particles.push_back({.pdg = legs[leg],
                                       .status = leg < state.incoming ? Event::incoming : Event::outgoing,
                                       .momentum = {p.e.constant(), p.x.constant(), p.y.constant(), p.z.constant()},
                                       .mass = state.legs[leg].mass});
        }
        if (swapped) std::swap(event.particles[0], event.particles[1]);
        return event;
    }

    void add_tallies(const Seen& sweep, std::vector<double>& sums) const {
        const double* partial = sweep.sums.data();
        const std::size_t step = places_.weights();
        for (std::size_t i = 0; i < request_.definitions.size(); ++i) {
            const std::size_t parts = partial_sums_of(request_.definitions[i]);
            double* const values = &sums[places_.value(i, 0)];
            double* const variances = &sums[places_.variance(i, 0)];
            for (std::size_t slot = 0, slots = request_.definitions[i].slots(); slot < slots; ++slot) {
                double sum = 0;
                double squares = 0;
                for (const double* const end = partial + parts; partial != end; partial += 2) {
                    sum += partial[0] + partial[1];
                    squares += (partial[0] - partial[1]) * (partial[0] - partial[1]);
                }
                values[slot * step] += sum * sweep.factor;
                variances[slot * step] += squares * sweep.factor * sweep.factor;
            }
        }
    }

    /// A point, with its value for each further weight.
    struct WeightedRow {
        const double* row;
        std::vector<double> values;
    };

    void add_further_weights(std::vector<double>& sums) const {
        std::vector<std::vector<double>> ratios = further_->ratios();
        for (auto next = ratios.begin(); const Seen& sweep : sweeps_) {
            std::vector<WeightedRow> rows;
            for (std::size_t at = 0; at < sweep.rows.size(); at += kept_.size()) {
                const double* const row = &sweep.rows[at];
                const double own = sweep.factor * value_in(row, sample_columns.value) / value_in(row, own_.factor);
                // A ratio is not finite only where the point's own weight is zero but for rounding.
                for (double& value : *next) value = std::isfinite(value) ? value * own : 0;
                rows.push_back({row, std::move(*next++)});
            }
            for (std::size_t i = 0; i < request_.definitions.size(); ++i) add_rows(rows, i, sums);
        }
    }

    /// Here each stratum is a group of its own.
    void add_rows(const std::vector<WeightedRow>& rows, std::size_t histogram, std::vector<double>& sums) const {
        const std::size_t parts = partial_sums_of(request_.definitions[histogram]);
        const std::size_t bin = kept_.offset_of(own_.bins[histogram]);
        const std::size_t stratum = kept_.offset_of(own_.stratum);
        const std::vector<double> zeros(places_.weights() - 1);
        const auto slot_of = [&](std::size_t i) { return static_cast<std::size_t>(rows[i].row[bin]) / parts; };
        for (std::size_t i = 0; i < rows.size(); ++i) {
            const std::size_t slot = slot_of(i);
            const double* const first = rows[i].values.data();
            const bool has_partner =
                i + 1 < rows.size() && rows[i + 1].row[stratum] == rows[i].row[stratum] && slot_of(i + 1) == slot;
            const double* const second = has_partner ? rows[++i].values.data() : zeros.data();
            double* const values = &sums[places_.value(histogram, slot) + 1];
            double* const variances = &sums[places_.variance(histogram, slot) + 1];
            for (std::size_t k = 0; k < zeros.size(); ++k) {
                values[k] += first[k] + second[k];
                variances[k] += (first[k] - second[k]) * (first[k] - second[k]);
            }
        }
    }

    const Request& request_;
    const HistogramSums& places_;
    const CrossSection& integrand_;
    OwnColumns own_;
    ColumnRange kept_ = kept_columns(own_);
    std::vector<LegSet> objects_ = objects_of(integrand_.final_state());
    std::vector<Seen> sweeps_;
    std::optional<EventWeights::Work> further_;
};

HistogramFiller::HistogramFiller(const Request& request, ProcessIntegrator& integrator, Dispatcher& dispatcher)
    : request_(request),
      integrator_(integrator),
      dispatcher_(dispatcher),
      places_(request.definitions, request.weights != nullptr ? request.weights->names().size() : 0),
      guide_table_(std::make_shared<std::vector<double>>(1)),
      sums_(places_.size()) {
    for (const HistogramDefinition& definition : request.definitions)
        guide_table_->resize(guide_table_->size() + definition.slots());
    std::vector<std::vector<jit::Kernel>> kernels(integrator.parts().size());
    std::vector<std::vector<std::vector<std::string>>> absent(kernels.size());
    dispatcher.team().for_each(kernels.size(), [&](std::size_t i) { kernels[i] = trace_kernels(i, absent[i]); });
    refuse_unknown_objects(request.definitions, absent);
    programs_ = dispatcher.load_groups(std::move(kernels));
    integrator.set_observer(this);
}

HistogramFiller::OwnColumns HistogramFiller::columns_of(std::size_t integrand) const {
    return {integrator_.parts()[integrand]->layout(), request_.definitions.size()};
}

std::vector<jit::Kernel> HistogramFiller::trace_kernels(std::size_t integrand,
                                                        std::vector<std::vector<std::string>>& absent) const {
    const Setup& setup = request_.setup;
    const CrossSection& part = *integrator_.parts()[integrand];
    const OwnColumns own = columns_of(integrand);
    absent.resize(request_.definitions.size());
    std::vector<jit::Kernel> kernels;
    kernels.push_back(jit::trace([&] {
        const Momenta momenta = laboratory_momenta(part.layout(), &Column::read);
        const Real place = sample_columns.place.read();
        for (std::size_t i = 0; i < absent.size(); ++i) {
            TracedSlot traced = trace_slot(request_.definitions[i], setup.model, part.final_state(), momenta);
            const auto parts = static_cast<double>(partial_sums_of(request_.definitions[i]));
            own.bins[i].write(traced.slot * parts + (place - parts * floor(place * (1 / parts))));
            absent[i] = std::move(traced.absent);
        }
        own.factor.write(bias_of(setup, part.final_state(), momenta));
        own.stratum.write(floor(place / 2));
    }));
    kernels[find_bins].condition = part.layout().passes;
    const bool is_guided = any_has_accuracy(request_.definitions);
    if (!is_guided && !setup.card.bias) return kernels;
    kernels.push_back(jit::trace([&] {
        const Mask is_hit = sample_columns.hit.read() > 0;
        own.content.write(sample_columns.value.read() / select(is_hit, own.factor.read(), 1));
    }));
    if (is_guided) kernels.emplace_back(jit::trace([&] { trace_guide(own); })).condition = part.layout().passes;
    return kernels;
}

void HistogramFiller::trace_guide(const OwnColumns& own) const {
    Real squared = jit::look_up(guide_table_, 0);
    for (std::size_t i = 0, first = 1; i < own.bins.size(); first += request_.definitions[i++].slots()) {
        if (!request_.definitions[i].accuracy) continue;
        const auto parts = static_cast<double>(partial_sums_of(request_.definitions[i]));
        squared += jit::look_up(guide_table_, floor(own.bins[i].read() * (1 / parts)), first);
    }
    const Real factor = sqrt(squared);
    sample_columns.weight.write(sample_columns.weight.read() * factor / own.factor.read());
    own.factor.write(factor);
}

double HistogramFiller::stretch_of(std::size_t pass) {
    return 1 + 0.05 * std::fmod(static_cast<double>(pass) * std::numbers::phi, 1);
}

/// If the strata lie along a single axis, a bin's edge is in one of them, and most pairs of points there miss it. The
/// variance that it causes is only seen in many passes, each with another number of strata.
std::size_t HistogramFiller::fewest_passes() const {
    constexpr std::size_t passes_for_edges = 64;
    // The last dimension is not stratified.
    const auto has_one_axis = [](Integrand* integrand) {
        return integrand->learned() == nullptr && integrand->sampler().dimensions() <= 2;
    };
    return std::ranges::any_of(tallies().integrands(), has_one_axis) ? passes_for_edges : 4;
}

void HistogramFiller::start_again(const std::optional<Guide>& guide) {
    std::ranges::fill(sums_, 0);
    points_ = 0;
    passes_ = 0;
    guide_.clear();
    if (!guide) return;
    guide_.push_back(guide->base);
    for (const std::vector<double>& slots : guide->by_slot) guide_.insert(guide_.end(), slots.begin(), slots.end());
    HEMERA_EXPECT(guide_.size() == guide_table_->size());
}

bool HistogramFiller::observes(TalliedIntegrands::Purpose purpose) const {
    return purpose == (guide_.empty() ? TalliedIntegrands::Purpose::measure : TalliedIntegrands::Purpose::adapt);
}

bool HistogramFiller::has_further_weights(TalliedIntegrands::Purpose purpose) const {
    return request_.weights != nullptr && purpose == TalliedIntegrands::Purpose::measure;
}

void HistogramFiller::set_state(std::string_view state) {
    const auto guide = unpack<std::vector<double>>(state);
    if (guide.size() != guide_table_->size()) return;
    std::ranges::copy(guide, guide_table_->begin());
    dispatcher_.update(guide_table_);
}

void HistogramFiller::amend(Recipe& recipe, std::size_t integrand, TalliedIntegrands::Purpose purpose) const {
    const OwnColumns own = columns_of(integrand);
    const Programs& programs = programs_[integrand];
    const bool is_guided = purpose == TalliedIntegrands::Purpose::adapt;
    const bool has_factor = is_guided || request_.setup.card.bias;
    recipe.columns = std::max(recipe.columns, own.size());
    recipe.programs.insert(recipe.programs.end() - 1, programs[find_bins]);
    if (is_guided) recipe.programs.insert(recipe.programs.end() - 1, programs[apply_guide]);
    if (has_factor) recipe.programs.push_back(programs[remove_factor]);
    for (std::size_t i = 0; const HistogramDefinition& definition : request_.definitions) {
        recipe.tallies.push_back({.column = has_factor ? own.content : sample_columns.value,
                                  .bins = definition.slots() * partial_sums_of(definition),
                                  .bin_column = own.bins[i++]});
    }
    if (!has_further_weights(purpose)) return;
    recipe.kept = Work::kept_columns(own);
    recipe.keep_column = sample_columns.hit;
}

std::unique_ptr<Rounds> HistogramFiller::begin(std::size_t integrand, std::vector<Seen> sweeps,
                                               TalliedIntegrands::Purpose purpose) const {
    return std::make_unique<Work>(*this, integrand, std::move(sweeps), has_further_weights(purpose));
}

void HistogramFiller::take(std::span<const double> sums, double points) {
    std::ranges::transform(sums, sums_, sums_.begin(), std::plus());
    points_ += points;
    ++passes_;
}

}  // namespace hemera
