#include "app/results.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "app/fingerprint.hpp"
#include "app/frames.hpp"
#include "app/petsc_options.hpp"
#include "app/result_files.hpp"
#include "equipart/io/geotiff.hpp"

namespace equipart {

namespace fs = std::filesystem;

Results::Results(Run& run)
    : run_(run),
      folder_(run.comm(), run.line().folder, [this] { check_directory(); }),
      checkpoints_(run, folder_, interruption_),
      loop_(run, checkpoints_) {
  // An input may change while the run goes on, so it is fingerprinted now.
  if (run.deck().is_member()) member_identity_ = Identity(run, Identity::Purpose::reusing).get_text();
}

void Results::check_directory() {
  const CommandLine& line = run_.line();
  InputFiles inputs(run_);
  const std::vector<std::string> colliding = check_replaceable(run_.command(), line.folder, inputs);
  interruption_ = Checkpoints::find_interruption(line.folder, !colliding.empty());
  if (colliding.empty() || line.force || line.resume) return;
  throw InputError("{} exists; name another folder with -o, {}or replace the result with --force",
                   (line.folder / colliding.front()).string(),
                   Checkpoints::exist_in(line.folder) ? "continue with --resume, " : "");
}

/// A file that has appeared or changed during the run is kept under another name, so that neither it nor the
/// result is lost.
void Results::back_up_foreign_files(const std::vector<std::string>& replaced) const {
  for (const std::string& name : folder_.names()) {
    const fs::path path = folder_.path() / name;
    std::error_code error;
    if (std::ranges::contains(replaced, name) || !fs::exists(fs::symlink_status(path, error))) continue;
    fs::path backup;
    for (int index = 1; backup.empty() || fs::exists(backup, error); ++index)
      backup = fmt::format("{}.~{}~", path.string(), index);
    fs::rename(path, backup, error);
    if (error) throw OutputError("{} cannot be renamed: {}", path.string(), error.message());
    run_.notice(fmt::format("{} was written by something else during the run, and is now {}", path.string(),
                            backup.string()));
  }
}

void Results::begin(const Landscape& landscape) {
  landscape_ = &landscape;
  file_.emplace(folder_.stage("result.h5"), landscape.grid, landscape.crs);
  file_->set_attribute("command", run_.command().name);
  file_->set_attribute("version", EQUIPART_VERSION);
  file_->set_attribute("deck", run_.format_resolved_deck());
  if (!get_petsc_options().empty()) file_->set_attribute("petsc_options", get_petsc_options());
  file_->set_attribute("seed", run_.deck().seed());

  const Geometry& geometry = landscape.grid.geometry();
  summary_.add("cells", std::vector<std::int64_t>(geometry.cells.begin(),
                                                  geometry.cells.begin() + geometry.dimension));
  summary_.add("cells_inside", landscape.density.measure().global_size());
  summary_.add("measure", landscape.density.measure().total());
  // Without a kind, a file's values could be counts or densities, which have different totals.
  if (!run_.deck().gives("density.file") || run_.deck().gives("density.kind"))
    summary_.add("density_total", landscape.given_total);
  if (!landscape.estimate) return;
  const EventCounts& counts = landscape.estimate->counts;
  summary_.add("events", counts.inside);
  summary_.add("events_outside", counts.outside);
  summary_.add("bandwidth", landscape.estimate->bandwidths);
  if (counts.outside > 0)
    run_.notice(fmt::format("{} of {} events lie outside the grid or its mask, and are left out",
                            counts.outside, counts.inside + counts.outside));
}

void Results::summarise(const Appraisal& appraisal, const std::vector<double>& multipliers) {
  const auto share = [&](std::int64_t sites) {
    return static_cast<double>(sites) / static_cast<double>(landscape_->density.measure().global_size());
  };
  summary_.add("cost", appraisal.cost);
  if (run_.deck().gives("model.benefit")) summary_.add("benefit", -appraisal.cost);
  summary_.add("multipliers", multipliers);
  summary_.add("spent", appraisal.spent);
  summary_.add("residual", appraisal.residual);
  summary_.add("share_at_lower", share(appraisal.sites_at_lower));
  summary_.add("share_at_upper", share(appraisal.sites_at_upper));
  if (appraisal.sites_held > 0) summary_.add("share_fixed", share(appraisal.sites_held));
}

Block<double> Results::cells(const Field& field) const { return landscape_->grid.to_block(field, NAN); }

void Results::store(const Quantity& quantity, const Block<double>& values) {
  file_->write(quantity, values);
  if (!quantity.in_time || landscape_->grid.dimension() != 1 || !wants_plots()) return;
  TimeSeries& series = series_.try_emplace(quantity.name, TimeSeries{quantity.description}).first->second;
  series.times.push_back(time_);
  series.rows.push_back(thumbnail(landscape_->grid, values));
}

void Results::set_aim(const Quantity& quantity, const Field& aim) {
  if (series_.contains(quantity.name))
    series_.at(quantity.name).aim = thumbnail(landscape_->grid, cells(aim)).values;
}

void Results::export_raster(const Quantity& quantity, const Block<double>& values) {
  if (landscape_->georeferenced && landscape_->grid.dimension() == 2 &&
      write_geotiff(folder_.stage(quantity.name + ".tif"), landscape_->grid, landscape_->crs, values))
    folder_.stage(quantity.name + ".tif.aux.xml");
}

void Results::show(const Quantity& quantity, const Block<double>& values) {
  const Grid& grid = landscape_->grid;
  export_raster(quantity, values);
  if (!wants_plots()) return;
  const std::string unit = grid.geometry().row_areas.empty() || !quantity.has_gaps ? "" : ", per km²";
  plot(quantity.name, thumbnail(grid, values),
       {.title = quantity.description, .value = quantity.name + unit});
}

void Results::add(const Quantity& quantity, const Block<double>& values) {
  store(quantity, values);
  show(quantity, values);
}

bool Results::wants_plots() const { return run_.deck().get<bool>("output.plots"); }

void Results::plot(const std::string& name, const Image& image, const Labels& labels,
                   const std::optional<Scale>& colours, const std::vector<Curve>& lines) {
  const Geometry& geometry = landscape_->grid.geometry();
  Labels full = labels;
  if (full.x.empty()) full.x = axis_names()[0];
  if (full.y.empty()) full.y = axis_names()[1];
  if (geometry.dimension == 3)
    full.title += fmt::format(", from z = {:.3g}", geometry.centre(2, geometry.cells[2] / 2));
  if (geometry.dimension == 1) {
    Curve curve{.y = image.values};
    for (int i = 0; i < image.width; ++i)
      curve.x.push_back(std::lerp(image.x.low, image.x.high, (i + 0.5) / image.width));
    return plot(name,
                {{{.title = full.title, .x = full.x, .y = full.value}, {curve}, Scale{image.x}, colours}});
  }
  draw(name, [&](const fs::path& path) {
    plot_image(path, image, full, colours ? *colours : Scale::for_colours(image.values), lines);
  });
}

void Results::plot(const std::string& name, const std::vector<Chart>& charts) {
  draw(name, [&](const fs::path& path) { plot_charts(path, charts); });
}

void Results::draw(const std::string& name, const std::function<void(const fs::path&)>& paint) {
  const fs::path path = folder_.stage(name + ".png");
  run_.comm().on_root([&] { paint(path); });
}

ExitCode Results::commit(SolveReport report) {
  if (landscape_ != nullptr && landscape_->estimate)
    report.include(landscape_->estimate->report, "density.points");
  run_.timed(Phase::write, [&] {
    for (const auto& entry : series_) {
      if (entry.second.times.size() > 2)
        draw(entry.first + "_in_time", [&](const fs::path& path) { entry.second.plot(path, entry.first); });
    }
    if (file_) {
      folder_.write_text("result.xdmf", file_->xdmf());
      file_->close();
    }
    folder_.flush();
  });
  std::vector<Summary::ListedFile> listed;
  for (const std::string& name : folder_.names())
    listed.push_back({name, run_.comm().is_root() ? compute_file_checksum(folder_.aside(name)) : ""});
  listed.push_back({summary_file_name});
  folder_.write_text(summary_file_name, summary_.json(run_, report, listed, member_identity_));
  std::vector<std::string> replaced;
  run_.comm().on_root([&] { back_up_foreign_files(replaced = list_result_files(folder_.path())); });
  checkpoints_.forget_earlier_run();
  folder_.commit(replaced);

  if (run_.speaks()) {
    std::vector<std::string> files = folder_.names();
    if (const auto frames = std::erase_if(files, Frames::is_frame))
      files.push_back(fmt::format("{} frames", frames));
    fmt::print("{} on {} rank{} in {:.2f} s, of which {:.3f} s solving\n{}Written to {}: {}\n",
               run_.command().name, run_.comm().size(), run_.comm().size() == 1 ? "" : "s",
               run_.total_seconds(), run_.seconds(Phase::solve), summary_.table(), folder_.path().string(),
               fmt::join(files, ", "));
    std::fflush(stdout);
  }
  if (report.converged()) return ExitCode::done;
  run_.notice("not converged: " + report.shortfall);
  return ExitCode::not_converged;
}

}  // namespace equipart
