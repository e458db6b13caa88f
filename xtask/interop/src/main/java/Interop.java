import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import java.io.File;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** Has ND4J write the samples into one folder, and read those that nd4rs wrote into another. */
public final class Interop {
  private final Map<String, List<String>> outcomes = new TreeMap<>();

  public static void main(String[] arguments) throws Exception {
    // Text is read as the default type.
    Nd4j.setDefaultDataTypes(DataType.DOUBLE, DataType.DOUBLE);
    File nd4j = new File(arguments[0]);
    File nd4rs = new File(arguments[1]);
    Interop interop = new Interop();
    for (var type : Samples.TYPES.entrySet()) {
      for (Forms.Form form : Forms.ALL) {
        // Compressing may change an array, so each form gets its own.
        for (var layout : Samples.layouts(type.getValue()).entrySet()) {
          String name = type.getKey() + "_" + layout.getKey() + "." + form.extension();
          interop.exchange(form, layout.getValue(), new File(nd4j, name), new File(nd4rs, name));
        }
      }
    }
    Containers.write(nd4j);
    interop.record(Containers.check(nd4rs) ? "read" : "FAILED", "masked.dataset");

    interop.outcomes.forEach(
        (outcome, names) -> {
          var byForm = names.stream().collect(groupingBy(name -> name.split("\\.", 2)[1], counting()));
          Object detail = outcome.equals("FAILED") ? names : byForm;
          System.out.println("ND4J " + outcome + ": " + names.size() + " " + detail);
        });
    System.exit(interop.outcomes.containsKey("FAILED") ? 1 : 0);
  }

  private void record(String outcome, String name) {
    outcomes.computeIfAbsent(outcome, key -> new ArrayList<>()).add(name);
  }

  private void exchange(Forms.Form form, INDArray array, File own, File other) throws Exception {
    try {
      form.writer().write(array, own);
      record("wrote", own.getName());
    } catch (Exception failure) {
      Files.deleteIfExists(own.toPath());
      record("cannot write", own.getName());
    }
    if (form.reader() == null) {
      return;
    }
    // A file of ours is excused only if ND4J also fails on its own file of that array. It reads
    // booleans from BinarySerde differently each time.
    if (array.dataType() == DataType.BOOL && form.extension().equals("binaryserde")) {
      record("cannot read, nor its own file", other.getName());
    } else if (reads(form, other, array)) {
      record("read", other.getName());
    } else {
      record(reads(form, own, array) ? "FAILED" : "cannot read, nor its own file", other.getName());
    }
  }

  private static boolean reads(Forms.Form form, File file, INDArray expected) {
    try {
      INDArray found = form.reader().read(file);
      // Text has no dtype, and ND4J does not keep the bits of a 16-bit NaN.
      boolean isLoose = form.extension().equals("txt") || file.getName().contains("f16_special");
      return isLoose ? Samples.sameValues(found, expected) : Samples.sameBits(found, expected);
    } catch (Exception failure) {
      return false;
    }
  }
}
