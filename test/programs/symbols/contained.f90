program contained
  implicit none
  interface
    subroutine print_stack() bind(c)
    end subroutine
  end interface
  integer, volatile :: steps = 0
  call exchange()
contains
  subroutine exchange()
    call print_stack() ! HERE
    steps = steps + 1
  end subroutine
end program
