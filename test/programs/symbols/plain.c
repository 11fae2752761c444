void print_stack(void);
static volatile int steps;

static inline void exchange(void) {
  print_stack(); /* HERE */
  steps++;
}

int main(void) {
  exchange();
  return 0;
}
