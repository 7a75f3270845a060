! Marks regions of a Fortran program for Sonde. Compile this file with the program: module files
! differ between compilers. There is no library to link, and without Sonde the calls do nothing.
!
!     use sonde
!     call sonde_region_begin("solve")
!     ...
!     call sonde_region_end("solve")
module sonde
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: sonde_region_begin, sonde_region_end

  ! The probe answers confstr for this name with its entry point, as sonde.h explains.
  integer(c_int), parameter :: entry_name = int(z'534e4401', c_int)

  interface
    function find_entry(name, entry, bytes) bind(c, name="confstr")
      import :: c_funptr, c_int, c_size_t
      integer(c_int), value :: name
      type(c_funptr), intent(inout) :: entry
      integer(c_size_t), value :: bytes
      integer(c_size_t) :: find_entry
    end function
  end interface

  abstract interface
    subroutine entry_point(begins, name, most_bytes) bind(c)
      import :: c_char, c_int, c_size_t
      integer(c_int), value :: begins
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: most_bytes
    end subroutine
  end interface

contains

  ! Trailing blanks are not part of a name.
  subroutine sonde_region_begin(name)
    character(*), intent(in) :: name
    call mark(1_c_int, name)
  end subroutine

  subroutine sonde_region_end(name)
    character(*), intent(in) :: name
    call mark(0_c_int, name)
  end subroutine

  ! Asking each time takes no system call, and leaves threads no state to share.
  subroutine mark(begins, name)
    integer(c_int), intent(in) :: begins
    character(*), intent(in) :: name
    type(c_funptr) :: address
    procedure(entry_point), pointer :: entry

    address = c_null_funptr
    if (find_entry(entry_name, address, c_sizeof(address)) == 0) return
    call c_f_procpointer(address, entry)
    call entry(begins, name, int(len_trim(name), c_size_t))
  end subroutine

end module
