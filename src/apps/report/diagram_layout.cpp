// The vertices between the two beams stand above each other, and the outgoing legs end in a column in the order of the
// tree. Every other vertex is a weighted mean of its neighbours, which keeps the lines apart by Tutte's theorem.
#include "apps/report/diagram_layout.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

namespace hemera::report {

namespace {

/// The part of the tree that hangs on one line.
struct Subtree {
    /// The line's place in Diagram::lines.
    std::size_t line;
    /// Whether the second beam lies beyond the line.
    bool leads_to_beam;
    /// The branch to the second beam comes last, and so lies lowest.
    std::vector<Subtree> children{};
    /// The number of vertices on the longest way from here to an external leg.
    std::size_t depth = 0;
    /// The line ends here, on the side that is away from leg 0.
    Position end{};
};

Subtree subtree_of(const Diagram& diagram, std::size_t line, LegSet legs) {
    const LegSet own = diagram.lines.at(line).legs;
    Subtree subtree{line, diagram.incoming == 2 && legs.contains(LegIndex(1))};
    for (LegSet left = legs.is_single() && own == legs ? LegSet() : legs; !left.empty();) {
        const Diagram::Line* widest = nullptr;
        for (const Diagram::Line& other : diagram.lines) {
            const bool fits = left.contains(other.legs) && other.legs != own && other.legs.contains(left.first());
            if (fits && (widest == nullptr || other.legs > widest->legs)) widest = &other;
        }
        if (widest == nullptr) throw std::invalid_argument("a diagram's lines do not form a tree");
        subtree.children.push_back(subtree_of(diagram, widest - diagram.lines.data(), widest->legs));
        subtree.depth = std::max(subtree.depth, 1 + subtree.children.back().depth);
        left -= widest->legs;
    }
    std::ranges::stable_partition(subtree.children, [](const Subtree& child) { return !child.leads_to_beam; });
    return subtree;
}

class VertexPlacer {
  public:
    explicit VertexPlacer(const Diagram& diagram) {
        LegSet all;
        for (const Diagram::Line& line : diagram.lines) all |= line.legs;
        const auto outgoing = static_cast<double>(all.size()) - static_cast<double>(diagram.incoming);
        layout.width = std::max(200.0, 110 + 36 * (outgoing - 1));
        layout.height = std::max(120.0, 42 * (outgoing - 1));
        layout.segments.resize(diagram.lines.size());
        spacing_ = layout.height / std::max(outgoing - 1, 1.0);
        next_y_ = outgoing > 1 ? 0 : layout.height / 2;

        Subtree root = subtree_of(diagram, 0, all.without(LegIndex(0)));
        place_ends(root);
        if (!root.leads_to_beam) root.end = {layout.width / (1.0 + static_cast<double>(root.depth)), layout.height / 2};
        constexpr int sweeps = 40;
        for (int sweep = 0; sweep < sweeps; ++sweep) relax_below(root);
        collect(root, {0, root.leads_to_beam ? 0 : layout.height / 2});
    }

    DiagramLayout layout{};

  private:
    /// Places the external legs, and the vertices between the beams. Each of those faces its outgoing legs.
    void place_ends(Subtree& subtree) {
        if (subtree.children.empty()) {
            subtree.end = subtree.leads_to_beam ? Position(0, layout.height)
                                                : Position(layout.width, std::exchange(next_y_, next_y_ + spacing_));
            return;
        }
        const double first_y = next_y_;
        for (Subtree& child : subtree.children) {
            if (child.leads_to_beam)
                subtree.end = {58, std::lerp((first_y + next_y_ - spacing_) / 2, layout.height / 2, 0.2)};
            place_ends(child);
        }
    }

    /// The weights are such that the vertices of the longest branch are evenly spaced.
    static void relax_below(Subtree& parent) {
        for (Subtree& vertex : parent.children) {
            if (!vertex.leads_to_beam && !vertex.children.empty()) {
                Position sum = parent.end;
                double total = 1;
                for (const Subtree& child : vertex.children) {
                    const double weight =
                        1 / static_cast<double>(vertex.children.size() * (vertex.depth - child.depth));
                    sum += weight * child.end;
                    total += weight;
                }
                vertex.end = sum / total;
            }
            relax_below(vertex);
        }
    }

    void collect(const Subtree& subtree, Position from) {
        layout.segments[subtree.line] = {from, subtree.end};
        if (!subtree.children.empty()) layout.vertices.push_back(subtree.end);
        for (const Subtree& child : subtree.children) collect(child, subtree.end);
    }

    double spacing_;
    double next_y_;
};

}  // namespace

DiagramLayout layout_of(const Diagram& diagram) {
    return VertexPlacer(diagram).layout;
}

}  // namespace hemera::report
