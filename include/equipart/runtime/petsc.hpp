#pragma once

#include <petscsys.h>

#include <utility>

namespace equipart {

/// Ends the job if a PETSc call failed, since the other ranks cannot be told.
void check(PetscErrorCode code) noexcept;

/// Sole owner of a PETSc object. Collective to destroy.
template <class T, PetscErrorCode (*destroy)(T*)>
class Owned {
 public:
  Owned() = default;
  Owned(Owned&& other) noexcept : raw_(std::exchange(other.raw_, nullptr)) {}
  Owned& operator=(Owned&& other) noexcept {
    std::swap(raw_, other.raw_);
    return *this;
  }
  ~Owned() { check(destroy(&raw_)); }

  T get() const noexcept { return raw_; }
  T* out() noexcept {
    check(destroy(&raw_));
    return &raw_;
  }

 private:
  T raw_ = nullptr;
};

/// Shows the time until its destruction under `name` in PETSc's -log_view.
class LoggedEvent {
 public:
  explicit LoggedEvent(const char* name);
  LoggedEvent(const LoggedEvent&) = delete;
  LoggedEvent& operator=(const LoggedEvent&) = delete;
  ~LoggedEvent();

 private:
  PetscLogEvent event_ = 0;
};

}  // namespace equipart
