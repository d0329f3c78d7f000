<tool id="betamend_matrix_export" name="betamend export" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="MIT">
    <description>a methylation matrix as a table</description>
    <macros>
        <import>macros.xml</import>
    </macros>
    <expand macro="edam"/>
    <expand macro="requirements"/>
    <command detect_errors="exit_code"><![CDATA[
#set $file = 'table.' + str($format).replace('tabular', 'tsv')
@LINK_MATRIX@
matrix-export input.h5ad
$m_values
--collapse $collapse
@THREADS@
--output $file &&
mv $file table
    ]]></command>
    <inputs>
        <param name="matrix" type="data" format="h5ad" label="Matrix" help="Corrected, or as imported."/>
        <param argument="--m-values" type="boolean" truevalue="--m-values" falsevalue="" checked="false"
               label="Write M-values in place of beta values" help="log2(beta / (1 - beta)), which tools such as limma prefer."/>
        <param argument="--collapse" type="select" label="Probes that measure the same site"
               help="EPIC v2 and MSA arrays have such probes, and IDs with a suffix, as in cg00000029_TC21. Reducing them gives the plain IDs of older arrays.">
            <option value="none" selected="true">Keep each in its own row</option>
            <option value="mean">Reduce them to their mean</option>
            <option value="median">Reduce them to their median</option>
            <option value="first">Keep the first</option>
        </param>
        <param name="format" type="select" label="Format">
            <option value="tabular" selected="true">Tab-separated</option>
            <option value="tabular.gz">Tab-separated and gzipped</option>
            <option value="csv">Comma-separated</option>
            <option value="parquet">Parquet</option>
        </param>
    </inputs>
    <outputs>
        <data name="output" format="tabular" from_work_dir="table" label="${tool.name} on ${on_string}: table">
            <change_format>
                <when input="format" value="tabular.gz" format="tabular.gz"/>
                <when input="format" value="csv" format="csv"/>
                <when input="format" value="parquet" format="parquet"/>
            </change_format>
        </data>
    </outputs>
    <tests>
        <test expect_num_outputs="1">
            <param name="matrix" value="tiny.h5ad" ftype="h5ad"/>
            <param name="m_values" value="true"/>
            <param name="collapse" value="mean"/>
            <param name="format" value="csv"/>
            <output name="output" ftype="csv">
                <assert_contents>
                    <has_line line="probe_id,Zoë's $HOME,plain"/>
                    <!-- The beta values are 0.5 and 0.125, and log2(1 / 7) is -2.807. -->
                    <has_line_matching expression="cg00000001,0\.0,-2\.807\d*"/>
                    <has_n_lines n="4"/>
                </assert_contents>
            </output>
        </test>
    </tests>
    <help><![CDATA[
**What it does**

Writes a matrix as a table with a row for each probe and a column for each sample, for other Galaxy tools, R or a
spreadsheet. Missing values are ``NA``.

A table cannot show that a sample failed its correction. The job's messages name such samples, and
'betamend sample table' lists them.

Text takes about 5 MB for each 450K array. For hundreds of arrays, choose Parquet: Galaxy needs about a minute to
inspect a tab-separated table of 500, gzipped or not.
    ]]></help>
    <expand macro="citations"/>
</tool>
