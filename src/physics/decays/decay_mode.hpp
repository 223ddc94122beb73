// One step of a decay chain, together with the line shapes of its unstable products. Its partial width and the ceiling
// of its weights are tabulated in the parent's mass. They are those of an unpolarised parent, and so serve every event.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "core/math/four_vector.hpp"
#include "physics/decays/decay_step.hpp"
#include "physics/decays/line_shape.hpp"

namespace hemera {

class DecayMode {
  public:
    /// One call of the kernel makes this many trials of a decay.
    static constexpr std::size_t trials_per_call = 8;

    struct Product {
        double mass;
        /// It is null for a stable product.
        const LineShape* shape;
    };

    /// The step and the products' line shapes must outlive the mode.
    DecayMode(const DecayStep& step, const MassWindow& window, std::vector<Product> products);

    const DecayStep& step() const { return step_; }
    /// m Gamma(m), averaged over the products' line shapes.
    const MassTable& rates() const { return tables_.rates; }
    /// An upper bound on a trial's weight times |amplitude|^2, summed over all states.
    double ceiling_at(double mass) const { return tables_.ceilings.bound_at(mass); }

    /// Fills the batch with trials. `numbers(trial, dimension)` gives their random numbers, which may be 0 or 1 only
    /// in the dimensions below most_products.
    template <class Numbers>
    void run_trials(Batch& batch, const FourVector<double>& parent, double mass, Numbers&& numbers) const;

    struct Width {
        double value;
        double error;
    };
    /// The partial width in GeV of a parent at its pole, with the products at theirs. There must be two of them.
    Width width_on_shell() const;
    /// The partial width in GeV of a parent at its pole, averaged over the products' line shapes. It is integrated to
    /// 0.05%, as far as two million points allow.
    Width width() const;

  private:
    struct Tables {
        MassTable rates;
        MassTable ceilings;
    };
    using TrialValues = std::array<double, trials_per_call>;

    Tables tabulated(const MassWindow& window) const;
    /// Each trial's weight times |amplitude|^2, summed over all states.
    TrialValues summed_weights(const Batch& batch) const;
    TrialValues lattice_weights(Batch& batch, double mass, std::size_t call) const;

    const DecayStep& step_;
    std::vector<Product> products_;
    Tables tables_;
};

template <class Numbers>
void DecayMode::run_trials(Batch& batch, const FourVector<double>& parent, double mass, Numbers&& numbers) const {
    const auto least_of = [](const Product& product) {
        return product.shape != nullptr ? product.shape->window().least() : product.mass;
    };
    double spare = mass;
    for (const Product& product : products_) spare -= least_of(product);

    const DecayStep::Columns& columns = step_.columns();
    batch.reshape(columns.size(), trials_per_call);
    TrialValues weights{};
    for (std::size_t trial = 0; trial < trials_per_call; ++trial) {
        set_momentum_in(batch, columns.parent, 0, trial, parent);
        batch[columns.masses[0]][trial] = mass;
        weights[trial] = 1;
        double room = spare;
        for (std::size_t i = 0; i < products_.size(); ++i) {
            const Product& product = products_[i];
            const LineShape::Draw drawn = product.shape != nullptr
                                              ? product.shape->draw(numbers(trial, i), least_of(product) + room)
                                              : LineShape::Draw{product.mass, 1};
            batch[columns.masses[i + 1]][trial] = drawn.mass;
            weights[trial] *= drawn.weight;
            room -= drawn.mass - least_of(product);
        }
        for (std::size_t i = 0; i < columns.random.size(); ++i)
            batch[columns.random[i]][trial] = numbers(trial, DecayStep::most_products + i);
    }
    step_.run(batch);
    for (std::size_t trial = 0; trial < trials_per_call; ++trial) batch[columns.weight][trial] *= weights[trial];
}

}  // namespace hemera
