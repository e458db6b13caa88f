import java.io.File;
import java.util.List;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.serde.binary.BinarySerde;
import org.nd4j.serde.jackson.shaded.NDArrayDeSerializer;
import org.nd4j.serde.jackson.shaded.NDArraySerializer;
import org.nd4j.serde.jackson.shaded.NDArrayTextDeSerializer;
import org.nd4j.serde.jackson.shaded.NDArrayTextSerializer;
import org.nd4j.shade.jackson.databind.JsonDeserializer;
import org.nd4j.shade.jackson.databind.JsonSerializer;
import org.nd4j.shade.jackson.databind.ObjectMapper;
import org.nd4j.shade.jackson.databind.module.SimpleModule;

/** The ways in which ND4J stores one array. */
final class Forms {
  interface Writer {
    void write(INDArray array, File file) throws Exception;
  }

  interface Reader {
    INDArray read(File file) throws Exception;
  }

  /** A form that nd4rs does not write has no reader here. */
  record Form(String extension, Writer writer, Reader reader) {}

  static final List<Form> ALL =
      List.of(
          new Form("bin", Nd4j::saveBinary, Nd4j::readBinary),
          new Form("binaryserde", BinarySerde::writeArrayToDisk, BinarySerde::readFromDisk),
          new Form("txt", (a, file) -> Nd4j.writeTxt(a, file.getPath()), f -> Nd4j.readTxt(f.getPath())),
          new Form("dataset", (a, file) -> new DataSet(a, a).save(file), Forms::readFeatures),
          json("json", new NDArrayTextSerializer(), new NDArrayTextDeSerializer()),
          json("base64.json", new NDArraySerializer(), new NDArrayDeSerializer()),
          compressed("gzip.bin", "GZIP", Nd4j::saveBinary),
          compressed("noop.bin", "NOOP", Nd4j::saveBinary),
          compressed("gzip.binaryserde", "GZIP", BinarySerde::writeArrayToDisk),
          compressed("noop.binaryserde", "NOOP", BinarySerde::writeArrayToDisk));

  private static INDArray readFeatures(File file) {
    DataSet data = new DataSet();
    data.load(file);
    if (!Samples.sameBits(data.getLabels(), data.getFeatures())) {
      throw new IllegalStateException("the labels are not the features");
    }
    return data.getFeatures();
  }

  private static Form json(String extension, JsonSerializer<INDArray> out, JsonDeserializer<INDArray> in) {
    SimpleModule module = new SimpleModule().addSerializer(INDArray.class, out);
    ObjectMapper mapper = new ObjectMapper().registerModule(module.addDeserializer(INDArray.class, in));
    return new Form(extension, (a, file) -> mapper.writeValue(file, a), f -> mapper.readValue(f, INDArray.class));
  }

  private static Form compressed(String extension, String codec, Writer writer) {
    return new Form(extension, (a, file) -> writer.write(Nd4j.getCompressor().compress(a, codec), file), null);
  }

  private Forms() {}
}
