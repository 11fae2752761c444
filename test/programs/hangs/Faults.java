// The JVM turns the fault of a null reference in compiled code into an exception.
public class Faults {
  static native void start();
  static native void finish(boolean crash);

  static int lengthOf(int[] array) {
    return array.length;
  }

  public static void main(String[] arguments) {
    System.load(arguments[0]);
    start();
    int[] array = new int[1];
    int caught = 0;
    for (int step = 1; step <= 1_000_000; step++) {
      try {
        lengthOf(step % 100_000 == 0 ? null : array);
      } catch (NullPointerException expected) {
        caught++;
      }
    }
    System.out.println("caught " + caught);
    finish(arguments.length > 1);
  }
}
