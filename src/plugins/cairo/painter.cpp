// Paints pictures as PDF and PNG with Cairo. The font comes from one file through FreeType, so the result does not
// depend on the machine's fonts. A PDF embeds the font, and its labels stay text.
#include <cmath>
#include <memory>
#include <mutex>
#include <numbers>
#include <stdexcept>

#include <cairo-ft.h>
#include <cairo-pdf.h>

#include "io/plots/cairo_module.hpp"

namespace hemera::plots {

namespace {

using Surface = std::unique_ptr<cairo_surface_t, decltype(&cairo_surface_destroy)>;

void check(cairo_status_t status) {
    if (status == CAIRO_STATUS_NO_MEMORY) throw std::bad_alloc();
    if (status != CAIRO_STATUS_SUCCESS)
        throw std::runtime_error(std::string("Cairo could not draw the plot: ") + cairo_status_to_string(status));
}

/// Cairo hands over a file's content in pieces through this function. No exception may pass through Cairo's C code.
cairo_status_t append_to_string(void* content, const unsigned char* bytes, unsigned int count) {
    try {
        static_cast<std::string*>(content)->append(reinterpret_cast<const char*>(bytes), count);
        return CAIRO_STATUS_SUCCESS;
    } catch (const std::bad_alloc&) {
        return CAIRO_STATUS_NO_MEMORY;
    }
}

class Painter {
  public:
    Painter(const Surface& surface, cairo_font_face_t* font) : context_(cairo_create(surface.get())) {
        cairo_set_line_join(context_, CAIRO_LINE_JOIN_ROUND);
        cairo_set_font_face(context_, font);
        // Without hinting, a text has the same width in every format.
        cairo_font_options_t* options = cairo_font_options_create();
        cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_NONE);
        cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
        cairo_set_font_options(context_, options);
        cairo_font_options_destroy(options);
    }
    ~Painter() { cairo_destroy(context_); }
    Painter(const Painter&) = delete;
    Painter& operator=(const Painter&) = delete;

    void paint(const Picture& picture) {
        set_colour({255, 255, 255});
        cairo_paint(context_);
        for (const auto& shape : picture.shapes) std::visit([this](const auto& each) { draw(each); }, shape);
        check(cairo_status(context_));
    }

  private:
    void set_colour(Colour colour) {
        cairo_set_source_rgba(context_, colour.red / 255.0, colour.green / 255.0, colour.blue / 255.0, colour.opacity);
    }

    void set_path(const std::vector<Point>& points) {
        cairo_new_path(context_);
        for (const auto& [x, y] : points) cairo_line_to(context_, x, y);
    }

    void draw(const Polyline& line) {
        set_colour(line.colour);
        set_path(line.points);
        cairo_set_line_width(context_, line.width);
        cairo_set_dash(context_, Polyline::dashes.data(), line.is_dashed ? Polyline::dashes.size() : 0, 0);
        cairo_stroke(context_);
    }

    void draw(const Polygon& polygon) {
        set_colour(polygon.colour);
        set_path(polygon.corners);
        cairo_fill(context_);
    }

    void draw(const Dot& dot) {
        set_colour(dot.colour);
        cairo_new_path(context_);
        cairo_arc(context_, dot.centre.x, dot.centre.y, dot.radius, 0, 2 * std::numbers::pi);
        cairo_fill(context_);
    }

    void draw(const Label& label) {
        constexpr std::array share_before_anchor{0.0, 0.5, 1.0};
        set_colour({});
        cairo_save(context_);
        cairo_translate(context_, label.at.x, label.at.y);
        if (label.runs_upwards) cairo_rotate(context_, -std::numbers::pi / 2);
        cairo_set_font_size(context_, label.size);
        cairo_text_extents_t extents;
        cairo_text_extents(context_, label.text.c_str(), &extents);
        cairo_move_to(context_, -extents.x_advance * share_before_anchor.at(static_cast<std::size_t>(label.anchor)), 0);
        cairo_show_text(context_, label.text.c_str());
        cairo_restore(context_);
    }

    cairo_t* context_;
};

class Module : public CairoModule {
  public:
    explicit Module(FT_Face face) : font_(cairo_ft_font_face_create_for_ft_face(face, 0)) {}

    std::string pdf_of(std::span<const Picture> pages) const override {
        const std::scoped_lock lock(font_mutex_);
        std::string content;
        const Surface surface(
            cairo_pdf_surface_create_for_stream(append_to_string, &content, pages[0].width, pages[0].height),
            cairo_surface_destroy);
        for (const Picture& page : pages) {
            Painter(surface, font_).paint(page);
            cairo_surface_show_page(surface.get());
        }
        cairo_surface_finish(surface.get());
        check(cairo_surface_status(surface.get()));
        return content;
    }

    std::string png_of(const Picture& picture) const override {
        constexpr double pixels_per_point = 1.5;
        const auto pixels = [](double points) { return static_cast<int>(std::ceil(points * pixels_per_point)); };
        const std::scoped_lock lock(font_mutex_);
        const Surface surface(
            cairo_image_surface_create(CAIRO_FORMAT_RGB24, pixels(picture.width), pixels(picture.height)),
            cairo_surface_destroy);
        cairo_surface_set_device_scale(surface.get(), pixels_per_point, pixels_per_point);
        Painter(surface, font_).paint(picture);
        std::string content;
        check(cairo_surface_write_to_png_stream(surface.get(), append_to_string, &content));
        return content;
    }

  private:
    cairo_font_face_t* font_;
    /// A FreeType face serves one thread at a time.
    mutable std::mutex font_mutex_;
};

}  // namespace

/// Cairo's caches refer to the font until the process ends, so the font is never released.
extern "C" const CairoModule* hemera_open_cairo(const char* font_file) {
    static FT_Library freetype = nullptr;
    if (freetype == nullptr && FT_Init_FreeType(&freetype) != 0) return nullptr;
    FT_Face face = nullptr;
    if (FT_New_Face(freetype, font_file, 0, &face) != 0) return nullptr;
    static const Module module(face);
    return &module;
}

}  // namespace hemera::plots
