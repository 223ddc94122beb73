#include "jobs/fit/sweights.hpp"

#include <algorithm>
#include <numeric>

#include "core/support/interrupt.hpp"
#include "jit/ir/derivative.hpp"
#include "jit/ir/layout.hpp"
#include "jobs/fit/matrices.hpp"

namespace hemera {

namespace {

constexpr double sweights_version = 1;

struct RatioColumns : Layout {
    RatioColumns(const SampleModel& model, std::size_t terms)
        : shared(columns(Reals(model.varies.size()))),
          event(columns(Reals(model.columns.size()))),
          ratios(columns(Reals(terms))) {}

    Columns<Reals> shared;
    Columns<Reals> event;
    Columns<Reals> ratios;
};

class SampleWeights {
  public:
    SampleWeights(const SampleModel& model, const SampleData& data, const Numbers& parameters) {
        Scope scope = model.scope_at(parameters);
        const Density::Parts parts = model.density->parts(scope);
        terms_ = parts.size();
        compute_ratios(model, data, parameters);
        double events = 0;
        for (const double weight : weights_) events += weight;
        for (const Density::Part& part : parts) {
            names.push_back("sw_" + part.name);
            yields_.push_back(events * part.share.constant());
        }
        if (!weights_.empty()) fit_yields(model);
    }

    Numbers of(std::size_t event) const {
        const Numbers ratios = ratios_of(event);
        Numbers found = times(covariance_, ratios);
        for (double& each : found) each *= weights_[event] / scalar_product(yields_, ratios);
        return found;
    }

    std::vector<std::string> names;

  private:
    Numbers ratios_of(std::size_t event) const { return {&ratios_[event * terms_], &ratios_[event * terms_] + terms_}; }

    /// Each term's density is divided by that of the sum, which keeps far tails from underflowing.
    void compute_ratios(const SampleModel& model, const SampleData& data, const Numbers& parameters) {
        const RatioColumns columns(model, terms_);
        const auto program = load_in_turn(
            model.host, jit::trace([&] {
                Scope scope = model.scope(columns.shared.read(), columns.event.read());
                const Scaled all = model.density->at(scope);
                for (std::size_t k = 0; const Density::Part& part : model.density->parts(scope))
                    columns.ratios[k++].write(
                        Scaled{part.density.factor / all.factor, part.density.exponent - all.exponent}.value());
            }));
        const Numbers shared = model.shared_values(parameters);
        for (const SampleData::Block& block : data.blocks) {
            Batch batch(columns.size(), block.events);
            for (std::size_t k = 0; k < shared.size(); ++k)
                std::fill_n(batch[columns.shared[k]], block.events, shared[k]);
            for (std::size_t event = 0; event < block.events; ++event) {
                for (std::size_t k = 0; k < model.columns.size(); ++k)
                    batch[columns.event[k]][event] = data.at(block, event, k);
                weights_.push_back(model.card.weight ? data.at(block, event, data.columns() - 1) : 1);
            }
            program->run(batch, {});
            for (std::size_t event = 0; event < block.events; ++event) {
                for (std::size_t k = 0; k < terms_; ++k) ratios_.push_back(batch[columns.ratios[k]][event]);
            }
        }
    }

    /// The gradient of ln L by the yields, and the Hessian of -ln L. The result is empty if an event is impossible.
    std::optional<std::pair<Numbers, Matrix>> slopes_at(const Numbers& yields) const {
        throw_if_interrupted();
        Numbers gradient(terms_, -1);
        Matrix hessian(terms_, Numbers(terms_));
        for (std::size_t event = 0; event < weights_.size(); ++event) {
            const double* const ratios = &ratios_[event * terms_];
            const double density = std::inner_product(yields.begin(), yields.end(), ratios, 0.0);
            if (!(density > 0)) return std::nullopt;
            for (std::size_t j = 0; j < terms_; ++j) {
                const double slope = weights_[event] * ratios[j] / density;
                gradient[j] += slope;
                for (std::size_t k = 0; k < terms_; ++k) hessian[j][k] += slope * ratios[k] / density;
            }
        }
        return std::pair(gradient, hessian);
    }

    /// This is Newton's method, with no limits on the yields. A step that makes an event impossible is halved.
    void fit_yields(const SampleModel& model) {
        constexpr int most_steps = 100;
        Numbers step(terms_);
        for (int round = 0; round < most_steps; ++round) {
            Numbers trial = yields_;
            for (std::size_t k = 0; k < terms_; ++k) trial[k] += step[k];
            const auto slopes = slopes_at(trial);
            if (!slopes) {
                for (double& each : step) each /= 2;
                continue;
            }
            const std::optional<Matrix> inverse = positive_inverse(slopes->second);
            if (!inverse) break;
            yields_ = trial;
            covariance_ = *inverse;
            step = times(covariance_, slopes->first);
            if (scalar_product(step, slopes->first) <
                1e-14 * std::max(1.0, 1e-9 * std::reduce(yields_.begin(), yields_.end())))
                return;
        }
        throw InputError(
            "{}: there are no sWeights, since the events cannot tell the terms of '{}' apart with free yields. "
            "Join the terms that are alike, or leave out those that have no events.",
            model.card.density->place(), model.card.density->text());
    }

    std::size_t terms_ = 0;
    Numbers weights_;
    Numbers ratios_;
    Numbers yields_;
    Matrix covariance_;
};

}  // namespace

void require_sweights(const SampleModel& model) {
    if (model.card.is_binned) model.card.density->fail("fitted to events without bins, to give sWeights");
    jit::trace([&] {
        const RatioColumns columns(model, 0);
        Scope scope = model.scope(columns.shared.read(), columns.event.read());
        const Density::Parts parts = model.density->parts(scope);
        const auto differs = [&](const Density::Part& part) { return jit::depends_on(part.share, scope.columns); };
        if (parts.empty() || std::ranges::any_of(parts, differs))
            model.card.density->fail("a sum whose yields or fractions are the same for all events, to give sWeights");
    });
}

void write_sweights(const std::filesystem::path& path, const std::deque<SampleModel>& models,
                    const std::vector<SampleData>& data, const Numbers& parameters, std::uint64_t first_entry) {
    std::vector<Field> fields{{"entry", Field::Kind::whole}, {"selected", Field::Kind::whole}};
    if (models.size() > 1) fields.push_back({"sample", Field::Kind::whole});
    std::vector<SampleWeights> samples;
    for (const SampleModel& model : models) {
        for (const std::string& name : samples.emplace_back(model, data[samples.size()], parameters).names) {
            if (std::ranges::count(fields, name, &Field::name) == 0) fields.push_back({name});
        }
    }
    fields.push_back({"hemera_sweights", Field::Kind::whole});
    const std::unique_ptr<TableWriter> writer = create_table(path, "sweights", fields);
    for (std::size_t sample = 0; sample < samples.size(); ++sample) {
        const std::vector<std::uint64_t>& kept = data[sample].entries;
        std::size_t event = 0;
        for (std::uint64_t entry = 0; entry < data[sample].entries_read; ++entry) {
            throw_if_interrupted();
            const bool is_kept = event < kept.size() && kept[event] == entry;
            std::vector<Cell> row(fields.size(), 0.0);
            row[0] = static_cast<double>(entry + (models[sample].card.file ? 0 : first_entry));
            row[1] = is_kept ? 1.0 : 0.0;
            if (models.size() > 1) row[2] = static_cast<double>(sample);
            for (auto name = samples[sample].names.begin();
                 const double weight : is_kept ? samples[sample].of(event++) : Numbers())
                row[std::ranges::find(fields, *name++, &Field::name) - fields.begin()] = weight;
            row.back() = sweights_version;
            writer->write(row);
        }
    }
    writer->finish();
}

}  // namespace hemera
