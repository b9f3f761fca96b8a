<?xml version="1.0" encoding="utf-8"?>
<resources xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2">
    <string name="api" translatable="false">Main server</string>
    <color name="red">#f00</color>
    <!-- On the first screen. -->
    <string name="welcome">Welcome to the café, <xliff:g id="name" example="Ann">%1$s</xliff:g>!</string>
    <string name="escapes">Don\'t say \"no\".\nThe water is <b>very cold</b> &amp; deep.</string>
    <string name="quoted">"It's the end. "</string>
    <string name="html"><![CDATA[Read the <a href="https://example.com">new rules</a> now.]]></string>
    <string name="alias">@string/welcome</string>
    <string-array name="seasons">
        <item>Summer is here.</item>
        <item>@string/quoted</item>
    </string-array>
    <plurals name="songs">
        <item quantity="one">One song was found.</item>
        <item quantity="other"><xliff:g id="count">%d</xliff:g> songs were found.</item>
    </plurals>
</resources>
